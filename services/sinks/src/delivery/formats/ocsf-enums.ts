/** OCSF's enumerations. Each value has a number and a caption. */

import { type AuditEvent, isAllowedAgainstPolicy } from "@headgate/audit";
import type { Logon, Verb } from "./event-fields.ts";

export type Enum = { readonly id: number; readonly name: string };
export type Class = Enum & { readonly category: Enum; readonly profiles: readonly string[] };
type Control = { readonly action: Enum; readonly disposition: Enum };

const item = (id: number, name: string): Enum => ({ id, name });

const FINDINGS = item(2, "Findings");
const IDENTITY = item(3, "Identity & Access Management");
const profiles = ["security_control"];

export const CLASSES = {
  apiActivity: {
    ...item(6003, "API Activity"),
    category: item(6, "Application Activity"),
    profiles: [...profiles, "trace"],
  },
  detectionFinding: { ...item(2004, "Detection Finding"), category: FINDINGS, profiles },
  dataSecurityFinding: { ...item(2006, "Data Security Finding"), category: FINDINGS, profiles },
  authentication: { ...item(3002, "Authentication"), category: IDENTITY, profiles },
  entityManagement: { ...item(3004, "Entity Management"), category: IDENTITY, profiles },
} satisfies Record<string, Class>;

export const ACTIVITIES: Readonly<Record<Verb, Enum>> = {
  Create: item(1, "Create"),
  Read: item(2, "Read"),
  Set: item(3, "Update"),
  Delete: item(4, "Delete"),
  Clear: item(4, "Delete"),
  Start: item(10, "Activate"),
  Stop: item(11, "Deactivate"),
  Execute: item(99, "Use"),
  Other: item(99, "Other"),
};

export const LOGONS: Readonly<Record<Logon["type"], Enum>> = { Logon: item(1, "Logon"), Logoff: item(2, "Logoff") };

const allowed = (id: number, name: string): Control => ({ action: item(1, "Allowed"), disposition: item(id, name) });
const denied = (id: number, name: string): Control => ({ action: item(2, "Denied"), disposition: item(id, name) });
const observed = (id: number, name: string): Control => ({ action: item(3, "Observed"), disposition: item(id, name) });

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

/** Returns what the security control did, as OCSF's action and disposition. */
export function controlOf(event: AuditEvent): Control {
  const { action, refused, request_id } = event;
  if (isAllowedAgainstPolicy(event)) return ALERT;
  if (action === "allow" && request_id !== null) return APPROVED;
  return CONTROLS.get(action) ?? (refused ? REJECTED : ALLOWED);
}
