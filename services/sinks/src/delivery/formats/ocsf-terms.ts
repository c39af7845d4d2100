/** OCSF's numbers, each with the caption that goes beside it. */
import { type AuditEvent, isAllowedAgainstPolicy } from "@headgate/audit";
import type { Logon, Verb } from "./meaning.ts";

export type Term = { readonly id: number; readonly name: string };
export type Class = Term & { readonly category: Term; readonly profiles: readonly string[] };
type Control = { readonly action: Term; readonly disposition: Term };

const term = (id: number, name: string): Term => ({ id, name });

const FINDINGS = term(2, "Findings");
const IDENTITY = term(3, "Identity & Access Management");
const profiles = ["security_control"];

export const CLASSES = {
  apiActivity: {
    ...term(6003, "API Activity"),
    category: term(6, "Application Activity"),
    profiles: [...profiles, "trace"],
  },
  detectionFinding: { ...term(2004, "Detection Finding"), category: FINDINGS, profiles },
  dataSecurityFinding: { ...term(2006, "Data Security Finding"), category: FINDINGS, profiles },
  authentication: { ...term(3002, "Authentication"), category: IDENTITY, profiles },
  entityManagement: { ...term(3004, "Entity Management"), category: IDENTITY, profiles },
} satisfies Record<string, Class>;

export const ACTIVITIES: Readonly<Record<Verb, Term>> = {
  Create: term(1, "Create"),
  Read: term(2, "Read"),
  Set: term(3, "Update"),
  Delete: term(4, "Delete"),
  Clear: term(4, "Delete"),
  Start: term(10, "Activate"),
  Stop: term(11, "Deactivate"),
  Execute: term(99, "Use"),
  Other: term(99, "Other"),
};

export const LOGONS: Readonly<Record<Logon["type"], Term>> = { Logon: term(1, "Logon"), Logoff: term(2, "Logoff") };

const allowed = (id: number, name: string): Control => ({ action: term(1, "Allowed"), disposition: term(id, name) });
const denied = (id: number, name: string): Control => ({ action: term(2, "Denied"), disposition: term(id, name) });
const observed = (id: number, name: string): Control => ({ action: term(3, "Observed"), disposition: term(id, name) });

const ALLOWED = allowed(1, "Allowed");
const ALERT = allowed(19, "Alert");
const APPROVED = allowed(8, "Approved");
const DELAYED = denied(14, "Delayed");
const REJECTED = denied(25, "Rejected");
const LOGGED = observed(17, "Logged");

const CONTROLS = new Map([
  ["warn", ALERT],
  ["monitor", LOGGED],
  ["require_approval", DELAYED],
  ["block", denied(2, "Blocked")],
  ["recorded", LOGGED],
  ["tagged", observed(18, "Tagged")],
  ["masked", observed(11, "Corrected")],
  ["requested", DELAYED],
  ["voted", DELAYED],
  ["approved", APPROVED],
  ["consumed", APPROVED],
  ["expired", denied(16, "No Action")],
]);

export function controlOf(event: AuditEvent): Control {
  const { action, refused, request_id } = event;
  if (isAllowedAgainstPolicy(event)) return ALERT;
  if (action === "allow" && request_id !== null) return APPROVED;
  return CONTROLS.get(action) ?? (refused ? REJECTED : ALLOWED);
}
