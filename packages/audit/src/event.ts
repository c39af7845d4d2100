/** The audit event: the one flat record from which the audit index and every sink format are made. */

import { CLASSIFICATIONS, EXPOSURES } from "@headgate/policy";
import { z } from "zod";

/** The kinds of audit event. */
export const EVENT_KINDS = ["call", "output", "approval", "admin", "authority", "rejection", "test"] as const;
/** The severities, from lowest to highest. */
export const SEVERITIES = ["informational", "low", "medium", "high"] as const;

/**
 * The actions of a call event. `monitor` is a call that went ahead only because the policy or the tenant is in monitor
 * mode.
 */
export const CALL_ACTIONS = ["allow", "warn", "monitor", "require_approval", "block"] as const;

/** The actions of an approval event. `voted` is an approval that does not yet complete the quorum. */
export const APPROVAL_ACTIONS = ["requested", "voted", "approved", "denied", "expired", "consumed"] as const;

export type EventKind = (typeof EVENT_KINDS)[number];
export type Severity = (typeof SEVERITIES)[number];
export type CallAction = (typeof CALL_ACTIONS)[number];
export type ApprovalAction = (typeof APPROVAL_ACTIONS)[number];

const names = z.array(z.string()).readonly();
const name = z.string().nullable();

const source = z.object({
  tool: z.string(),
  apps: names,
  classification: z.enum(CLASSIFICATIONS).nullable(),
  tags: names,
  untrusted: z.boolean(),
  scope: z.enum(["session", "principal", "reference", "call"]),
  sequence: z.int().describe("Of the decision that recorded the read"),
});

/** The schema of an audit event. It deliberately has no field for a call's arguments or output. */
export const auditEvent = z
  .object({
    id: z.string().describe("The same however often the event is sent"),
    tenant_id: z.string(),
    sequence: z.int().describe("Of its decision, which may give more than one event"),
    at: z.number().describe("Seconds since 1970"),
    kind: z.enum(EVENT_KINDS),
    action: z.string(),
    severity: z.enum(SEVERITIES),
    refused: z.boolean().describe("What was asked for did not go ahead"),
    degraded: z.boolean().describe("A front answered, as no decision came in time"),
    message: z.string(),
    agent: name,
    session_id: name,
    user: name,
    tool: name,
    route: name,
    tool_call_id: name,
    path: name,
    guardrail: name,
    rules: names.describe("Those that fired, the strictest first"),
    apps: names.describe("Where the call sends data"),
    exposure: z.enum(EXPOSURES).nullable(),
    sources: z.array(source).readonly().describe("The newest reads that the first rule found"),
    tags: names.describe("What the scan found in an output"),
    request_id: name,
    actor: name.describe("The person who voted, or the name of the key that acted"),
    target: name.describe("What an admin action, a run or a token concerns"),
    key_id: name,
    policy_version: z.int(),
    traceparent: name,
    decision_hash: z.string().describe("SHA-256 in hex, as the next decision names it"),
    supersedes: name.describe(
      "For a degraded answer, the id of the event that it replaces: a verdict that came too late",
    ),
  })
  .meta({ id: "AuditEvent" });

export type AuditEvent = Readonly<z.infer<typeof auditEvent>>;

/** The fields that describe what happened. Those that are left out get their defaults. */
export type EventDetails = Pick<AuditEvent, "kind" | "action" | "message"> & Partial<AuditEvent>;

/** The fields that all the events of one decision share. */
type DecisionFields = Pick<
  AuditEvent,
  "tenant_id" | "sequence" | "at" | "key_id" | "policy_version" | "traceparent" | "decision_hash"
>;

/** Builds an event field by field, so that all events have the same order of keys and the same shape in memory. */
export function buildEvent(id: string, common: DecisionFields, details: EventDetails): AuditEvent {
  return {
    id,
    tenant_id: common.tenant_id,
    sequence: common.sequence,
    at: common.at,
    kind: details.kind,
    action: details.action,
    severity: details.severity ?? "informational",
    refused: details.refused ?? false,
    degraded: details.degraded ?? false,
    message: details.message,
    agent: details.agent ?? null,
    session_id: details.session_id ?? null,
    user: details.user ?? null,
    tool: details.tool ?? null,
    route: details.route ?? null,
    tool_call_id: details.tool_call_id ?? null,
    path: details.path ?? null,
    guardrail: details.guardrail ?? null,
    rules: details.rules ?? [],
    apps: details.apps ?? [],
    exposure: details.exposure ?? null,
    sources: details.sources ?? [],
    tags: details.tags ?? [],
    request_id: details.request_id ?? null,
    actor: details.actor ?? null,
    target: details.target ?? null,
    key_id: common.key_id,
    policy_version: common.policy_version,
    traceparent: common.traceparent,
    decision_hash: common.decision_hash,
    supersedes: details.supersedes ?? null,
  };
}

/** Builds the event that tests a sink. It comes from no decision, so its sequence is 0 and its hash is empty. */
export function testEvent(id: string, tenant: string, sink: string, atMs: number): AuditEvent {
  const common = { sequence: 0, key_id: null, policy_version: 0, traceparent: null, decision_hash: "" };
  const details = { kind: "test", action: "sink.test", message: "A test event from Headgate", target: sink } as const;
  return buildEvent(id, { ...common, tenant_id: tenant, at: atMs / 1000 }, details);
}

/** Returns the event's time in whole milliseconds since 1970. */
export function timeMsOf({ at }: AuditEvent): number {
  return Math.round(at * 1000);
}
