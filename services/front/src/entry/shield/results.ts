/** Verdicts and their evidence, as the API spells them. */

import { lineageLines } from "@headgate/engine";
import { CLASSIFICATIONS, EXPOSURES } from "@headgate/policy";
import { type Destination, type Flow, MODES, type Source, VALUE_ORIGINS, type Verdict } from "@headgate/schemas";
import { z } from "zod";
import { epochSeconds, names, seconds } from "../../http/schemas.ts";

export const sourceShape = z
  .object({
    apps: names,
    tool: z.string(),
    route: z.string(),
    classification: z.enum(CLASSIFICATIONS).nullable(),
    tags: names,
    untrusted: z.boolean(),
    evidence: z.string(),
    path: z.string(),
    tool_call_id: z.string(),
    at: epochSeconds,
    scope: z.enum(["session", "principal", "reference", "call"]),
  })
  .meta({ id: "Source" });

export const destinationShape = z
  .object({ tool: z.string(), apps: names, exposure: z.enum(EXPOSURES) })
  .meta({ id: "Destination" });

export const flowActionShape = z.enum(["allow", "warn", "require_approval", "block"]);

export const violationShape = z
  .object({
    rule_id: z.string(),
    action: flowActionShape,
    description: z.string(),
    rule_message: z.string(),
    min_approvals: z.int(),
    approval_ttl_seconds: z.int(),
    sources: z.array(sourceShape),
    source_count: z.int(),
    origins: z.array(z.object({ param: z.string(), origin: z.enum(VALUE_ORIGINS).nullable() })),
    advice: z.string(),
    destination: destinationShape,
  })
  .meta({ id: "Violation" });

const detailsShape = z
  .object({
    xflow_action: flowActionShape,
    mode: z.enum(MODES),
    destination: destinationShape,
    flow_violations: z.array(violationShape),
    lineage: names,
    request_id: z.string(),
    required_approvals: z.int(),
    expires_at: epochSeconds,
    approval: z.object({
      via: z.enum(["approval_grant", "approval_request"]),
      request_id: z.string(),
      grant_id: z.string().nullable(),
      approvers: z.array(z.object({ sub: z.string(), method: z.string(), at: epochSeconds })),
      breakglass: z.literal(false),
    }),
    advisory: z.boolean(),
    reason: z.string(),
    tags: names,
  })
  .partial();

export const resultShape = z
  .object({
    guardrail: z.string(),
    passed: z.boolean(),
    action: z.enum(["pass", "log", "warn", "pending_confirmation", "block"]),
    message: z.string(),
    details: detailsShape,
    latency_ms: z.number(),
  })
  .meta({ id: "GuardrailResult" });

export type Result = z.infer<typeof resultShape>;

export function showSource(source: Source): z.infer<typeof sourceShape> {
  const { apps, tool, route, classification, tags, isUntrusted, evidence, path, toolCallId, atMs, scope } = source;
  return {
    apps,
    tool,
    route,
    classification,
    tags,
    untrusted: isUntrusted,
    evidence,
    path,
    tool_call_id: toolCallId,
    at: seconds(atMs),
    scope,
  };
}

export function showDestination({ tool, apps, exposure }: Destination): z.infer<typeof destinationShape> {
  return { tool, apps, exposure };
}

export function showViolations(flow: Pick<Flow, "violations" | "destination">): z.infer<typeof violationShape>[] {
  return flow.violations.map((violation) => ({
    rule_id: violation.ruleId,
    action: violation.action,
    description: violation.description,
    rule_message: violation.ruleMessage,
    min_approvals: violation.minApprovals,
    approval_ttl_seconds: violation.approvalTtlSeconds,
    sources: violation.sources.map(showSource),
    source_count: violation.sourceCount,
    origins: violation.origins.map(({ param, origin }) => ({ param, origin })),
    advice: violation.advice,
    destination: showDestination(flow.destination),
  }));
}

export function flowResult(flow: Flow, latencyMs: number): Result {
  const { request, approval, unevaluatedBecause, effect } = flow;
  return {
    guardrail: "cross_app_flow",
    passed: effect === "pass" || effect === "log",
    action: effect,
    message: flow.message,
    details: {
      xflow_action: flow.action,
      mode: flow.mode,
      destination: showDestination(flow.destination),
      flow_violations: showViolations(flow),
      lineage: lineageLines(flow),
      ...(request && {
        request_id: request.id,
        required_approvals: request.requiredApprovals,
        expires_at: seconds(request.expiresAtMs),
      }),
      ...(approval && {
        approval: {
          via: approval.via,
          request_id: approval.requestId,
          grant_id: approval.grantId,
          approvers: approval.votes.map((vote) => ({
            sub: vote.approver,
            method: `${vote.keyScope}_key`,
            at: seconds(vote.atMs),
          })),
          breakglass: false,
        },
      }),
      ...(unevaluatedBecause !== null && { advisory: true, reason: unevaluatedBecause }),
    },
    latency_ms: latencyMs,
  };
}

export function verdictResults({ denial, flow }: Verdict, latencyMs: number): Result[] {
  if (denial) {
    const { guardrail, message } = denial;
    return [{ guardrail, passed: false, action: "block", message, details: {}, latency_ms: latencyMs }];
  }
  const message = "The agent may use this tool";
  const access = {
    guardrail: "rbac_guard",
    passed: true,
    action: "pass",
    message,
    details: {},
    latency_ms: latencyMs,
  } as const;
  return flow ? [access, flowResult(flow, latencyMs)] : [access];
}
