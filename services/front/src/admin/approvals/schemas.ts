/** The schema of an approval request in the HTTP API, and the conversion to it. */
import { lineageLines } from "@headgate/engine/state";
import { type FoundRequest, KEY_SCOPES, REQUEST_STATUSES } from "@headgate/schemas";
import type { Sealer } from "@headgate/sealing";
import { z } from "zod";
import { destinationSchema, showDestination, showViolations, violationSchema } from "../../http/evidence.ts";
import { RawJson } from "../../http/raw-json.ts";
import { epochSeconds, names, optionalSeconds, seconds } from "../../http/schemas.ts";

export const statusSchema = z.enum(REQUEST_STATUSES);

const approvalSchema = z.object({
  approver: z.string(),
  approved_at: epochSeconds,
  reason: z.string(),
  key_id: z.string(),
  key_scope: z.enum(KEY_SCOPES),
});

export const requestSchema = z
  .object({
    request_id: z.string(),
    tenant_id: z.string(),
    status: statusSchema,
    agent_key: z.string(),
    session_id: z.string().nullable(),
    user: z.string().nullable(),
    tool_name: z.string(),
    route: z.string(),
    workflow: z.string(),
    tool_params: z.unknown().describe("The call's arguments, or null if your key may not vote."),
    resource: z.string().nullable(),
    rule_id: z.string(),
    destination: destinationSchema,
    flow_violations: z.array(violationSchema),
    lineage: names,
    required_approvals: z.int(),
    approvals: z.array(approvalSchema),
    single_use: z.literal(true),
    consumed_uses: z.int(),
    created_at: epochSeconds,
    expires_at: epochSeconds,
    approved_at: epochSeconds.nullable(),
    consumed_at: epochSeconds.nullable(),
    denied_at: epochSeconds.nullable(),
    denied_by: z.string().nullable(),
    denied_by_key_id: z.string().nullable(),
    decision_reason: z.string().nullable(),
  })
  .meta({ id: "ApprovalRequest" });

type Shown = z.infer<typeof requestSchema> & { readonly tool_params: RawJson | null };

/** Converts a request for the API. The result contains raw JSON, so it must be sent with `stringifyWithRaw`. */
export function showRequest(
  sealer: Sealer,
  tenant: string,
  { request, arguments: args, resource }: FoundRequest,
): Shown {
  const { use, denial } = request;
  return {
    request_id: request.id,
    tenant_id: tenant,
    status: request.status,
    agent_key: use.agent,
    session_id: use.session,
    user: use.user,
    tool_name: use.tool,
    route: use.route,
    workflow: request.workflow,
    tool_params: args && new RawJson(sealer.open(tenant, args).toString()),
    resource: resource && JSON.parse(sealer.open(tenant, resource).toString()).resource,
    rule_id: `xflow:${request.violations[0]?.ruleId}`,
    destination: showDestination(request.destination),
    flow_violations: showViolations(request),
    lineage: lineageLines(request),
    required_approvals: request.requiredApprovals,
    approvals: request.approvals.map(({ approver, atMs, reason, keyId, keyScope }) => ({
      approver,
      approved_at: seconds(atMs),
      reason,
      key_id: keyId,
      key_scope: keyScope,
    })),
    single_use: true,
    consumed_uses: Number(request.status === "consumed"),
    created_at: seconds(request.createdAtMs),
    expires_at: seconds(request.expiresAtMs),
    approved_at: optionalSeconds(request.approvedAtMs),
    consumed_at: optionalSeconds(request.consumedAtMs),
    denied_at: denial && seconds(denial.atMs),
    denied_by: denial?.approver ?? null,
    denied_by_key_id: denial?.keyId ?? null,
    decision_reason: denial?.reason ?? null,
  };
}
