/** Renders a verdict as Shield's `guardrail_results`. */
import { lineageLines } from "@headgate/engine/state";
import { type Flow, MODES, type Verdict } from "@headgate/schemas";
import { z } from "zod";
import {
  destinationSchema,
  flowActionSchema,
  showDestination,
  showViolations,
  violationSchema,
} from "../../http/evidence.ts";
import { epochSeconds, names, seconds } from "../../http/schemas.ts";

const detailsSchema = z
  .object({
    xflow_action: flowActionSchema,
    mode: z.enum(MODES),
    destination: destinationSchema,
    flow_violations: z.array(violationSchema),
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

export const resultSchema = z
  .object({
    guardrail: z.string(),
    passed: z.boolean(),
    action: z.enum(["pass", "log", "warn", "pending_confirmation", "block"]),
    message: z.string(),
    details: detailsSchema,
    latency_ms: z.number(),
  })
  .meta({ id: "GuardrailResult" });

export type Result = z.infer<typeof resultSchema>;

/** The result of the `cross_app_flow` guardrail: what the policy's rules found. */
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

/** The guardrails that a call went through, each with its result. */
export function verdictResults({ denial, flow }: Verdict, latencyMs: number): Result[] {
  const rest = { details: {}, latency_ms: latencyMs };
  if (denial)
    return [{ guardrail: denial.guardrail, passed: false, action: "block", message: denial.message, ...rest }];
  const message = "The agent may use this tool";
  const access = { guardrail: "rbac_guard", passed: true, action: "pass", message, ...rest } as const;
  return flow ? [access, flowResult(flow, latencyMs)] : [access];
}
