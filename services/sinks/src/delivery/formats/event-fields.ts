/** The fields that several formats derive from an audit event in the same way. */

import type { AuditEvent, Severity } from "@headgate/audit";

export const PRODUCT = "Headgate";

export const SEVERITY_NAMES: Readonly<Record<Severity, string>> = {
  informational: "Informational",
  low: "Low",
  medium: "Medium",
  high: "High",
};

/** The kinds of operation, in ASIM's words because they are finer than OCSF's. */
export type Verb = "Create" | "Read" | "Set" | "Delete" | "Clear" | "Execute" | "Start" | "Stop" | "Other";

const WORDS: readonly (readonly [Verb, readonly string[]])[] = [
  ["Create", ["create", "register", "issue", "requested", "POST"]],
  ["Read", ["export", "GET"]],
  ["Set", ["update", "save", "set", "mode", "approve", "deny", "voted", "approved", "denied", "PUT", "PATCH"]],
  ["Delete", ["delete", "remove", "revoke", "DELETE"]],
  ["Clear", ["clear", "dismiss"]],
  ["Execute", ["use", "consumed"]],
  ["Start", ["start"]],
  ["Stop", ["end", "expired"]],
];
const VERBS = new Map(WORDS.flatMap(([verb, words]) => words.map((word) => [word, verb])));

/**
 * Returns the HTTP method of a request that a key's scope did not allow. Such an action is a route, as in `PUT
 * /v1/policy`.
 */
function methodOf(action: string): string | undefined {
  return /^[A-Z]+(?= )/.exec(action)?.[0];
}

export function verbOf({ action }: AuditEvent): Verb {
  return VERBS.get(methodOf(action) ?? action.slice(action.lastIndexOf(".") + 1)) ?? "Other";
}

/** Returns the event's qualified action, such as `call.block` or `policy.save`. */
export function operationOf({ kind, action }: AuditEvent): string {
  return kind === "admin" || action.includes(".") ? action : `${kind}.${action}`;
}

/** Returns the object that was acted on, for an event that is not a call or an output. */
export function objectOf(event: AuditEvent): { readonly type: string; readonly name: string } {
  if (event.kind === "rejection" && event.key_id) return { type: "key", name: event.key_id };
  const operation = operationOf(event);
  return {
    type: methodOf(operation) ? "route" : operation.replace(/\..*/, ""),
    name: event.target || event.request_id || event.tenant_id,
  };
}

export type Logon = {
  readonly type: "Logon" | "Logoff";
  readonly name: string;
  /** The id is null for a person who was refused, and so has no key. */
  readonly id: string | null;
};

/** Returns who signed in or out, or null for any other event. */
export function logonOf({ action, user, target, key_id }: AuditEvent): Logon | null {
  if (action !== "sign-in.start" && action !== "sign-in.end") return null;
  return { type: action === "sign-in.start" ? "Logon" : "Logoff", name: user ?? "unknown", id: key_id && target };
}

/** Whether the action failed. A vote to deny refuses a call, but the vote itself succeeded. */
export function hasFailed({ kind, refused }: AuditEvent): boolean {
  return refused && kind !== "approval";
}

/** Whether a rule or a guardrail objected to a call. A degraded answer has medium severity if nothing objected. */
export function isViolation({ kind, action, degraded, severity }: AuditEvent): boolean {
  return kind === "call" && (degraded ? severity !== "medium" : action !== "allow");
}

export function traceIdOf({ traceparent }: AuditEvent): string | undefined {
  return traceparent?.slice(3, 35);
}

/**
 * Describes a read behind a violation. The classification comes first, so that a long tool name can neither hide nor
 * imitate it.
 */
export function describeSource({ classification, tags, apps, tool }: AuditEvent["sources"][number]): string {
  const tagged = tags.length > 0 ? ` [${tags.join(", ")}]` : "";
  return `${classification ?? "unclassified"}${tagged} from ${apps.join(", ") || "no app"} (${tool})`;
}
