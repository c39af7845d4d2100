import { CLASSIFICATIONS, EXPOSURES } from "@headgate/policy";
import { z } from "zod";

export const EVENT_KINDS = ["call", "output", "approval", "admin", "authority", "rejection", "test"] as const;
export const SEVERITIES = ["informational", "low", "medium", "high"] as const;

/** `monitor` is a call that went ahead only because the policy or the tenant is in monitor mode. */
export const CALL_ACTIONS = ["allow", "warn", "monitor", "require_approval", "block"] as const;

/** `voted` is an approval that leaves the quorum short. */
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

/** Every format and the audit view are made from this, and it has no place for an argument or an output. */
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

/** What an event says beyond which decision it comes from. */
export type Report = Pick<AuditEvent, "kind" | "action" | "message"> & Partial<AuditEvent>;

type Stamp = Pick<
  AuditEvent,
  "tenant_id" | "sequence" | "at" | "key_id" | "policy_version" | "traceparent" | "decision_hash"
>;

/** Field by field, so that all events have one order of keys and one shape in memory. */
export function eventOf(id: string, stamp: Stamp, report: Report): AuditEvent {
  return {
    id,
    tenant_id: stamp.tenant_id,
    sequence: stamp.sequence,
    at: stamp.at,
    kind: report.kind,
    action: report.action,
    severity: report.severity ?? "informational",
    refused: report.refused ?? false,
    degraded: report.degraded ?? false,
    message: report.message,
    agent: report.agent ?? null,
    session_id: report.session_id ?? null,
    user: report.user ?? null,
    tool: report.tool ?? null,
    route: report.route ?? null,
    tool_call_id: report.tool_call_id ?? null,
    path: report.path ?? null,
    guardrail: report.guardrail ?? null,
    rules: report.rules ?? [],
    apps: report.apps ?? [],
    exposure: report.exposure ?? null,
    sources: report.sources ?? [],
    tags: report.tags ?? [],
    request_id: report.request_id ?? null,
    actor: report.actor ?? null,
    target: report.target ?? null,
    key_id: stamp.key_id,
    policy_version: stamp.policy_version,
    traceparent: stamp.traceparent,
    decision_hash: stamp.decision_hash,
    supersedes: report.supersedes ?? null,
  };
}

/** It comes from no decision, so its sequence is 0 and its hash is empty. */
export function testEvent(id: string, tenant: string, sink: string, atMs: number): AuditEvent {
  const stamp = { sequence: 0, key_id: null, policy_version: 0, traceparent: null, decision_hash: "" };
  const report = { kind: "test", action: "sink.test", message: "A test event from Headgate", target: sink } as const;
  return eventOf(id, { ...stamp, tenant_id: tenant, at: atMs / 1000 }, report);
}
