/**
 * The schemas of mandates, runs and receipts in the HTTP API, and the conversions to them. They use camel case, and ISO
 * 8601 times.
 */
import { hash } from "node:crypto";
import { clock } from "@headgate/clock";
import { hasLapsed, sessionOfMandate, stateLimits } from "@headgate/engine/state";
import { describeTypo, withoutEscapes } from "@headgate/policy";
import {
  DENIAL_CODES,
  type Mandate,
  type Permission,
  type Receipt,
  RUN_ENDINGS,
  type Run,
  type Usage,
} from "@headgate/schemas";
import { stringify } from "safe-stable-stringify";
import { z } from "zod";
import { name, names } from "../../http/schemas.ts";

export const uuid = z.uuid("must be a UUID");
const time = z.string().describe("A time in ISO 8601 format.");

function patternSchema(adviceForSeveral?: string) {
  return name
    .superRefine((text, context) => {
      const message = describeTypo(text, "prefix", adviceForSeveral);
      if (message) context.addIssue({ code: "custom", message, continue: false });
    })
    .regex(/^[^*]*\*?$/, "may have a * only at its end")
    .overwrite(withoutEscapes);
}

const pattern = patternSchema();
const budgetPattern = patternSchema(
  "a budget has one pattern, so write one budget for each name, or a prefix that ends in *",
).default("*");

/** Strict, because a misspelt field would permit more than was meant. */
const permissionFields = {
  route: pattern.default("*"),
  tool: pattern,
  action: pattern.default("*"),
  resourceKind: pattern.default("*"),
};
export const budgetSchema = z.strictObject({
  route: budgetPattern,
  tool: budgetPattern,
  action: budgetPattern,
  resourceKind: budgetPattern,
  maxCalls: z.int().min(0),
});
const asObject = (value: unknown): unknown => (typeof value === "string" ? { tool: value } : value);
export const permissionsSchema = z
  .array(z.preprocess(asObject, z.strictObject(permissionFields)))
  .min(1)
  .max(stateLimits.permissionsMax);

const permissionSchema = z.object({
  route: z.string(),
  tool: z.string(),
  action: z.string(),
  resourceKind: z.string(),
});

function isoTime(ms: number): string {
  return new Date(ms).toISOString();
}

function shortHash(value: unknown): string {
  return hash("sha256", stringify(value) ?? "").slice(0, 16);
}

function showPermission({ route, tool, action, resourceKind }: Permission): Permission {
  return { route, tool, action, resourceKind };
}

export const mandateSchema = z
  .object({
    mandateId: z.string(),
    status: z.enum(["ACTIVE", "REVOKED", "CLOSED"]),
    agentPrincipal: z.string(),
    ownerPrincipal: z.string().nullable(),
    userRole: z.string().nullable(),
    purposeId: z.string(),
    policyContextId: z.string().describe("The id of the session that the mandate's runs share."),
    policyId: z.string(),
    policyVersion: z.int(),
    grantedPermissions: z.array(permissionSchema),
    budgets: z.array(permissionSchema.extend({ maxCalls: z.int(), usedCalls: z.int().optional() })),
    mandateFingerprint: z.string(),
    issuedAt: time,
    expiresAt: time,
    revokedAt: time.nullable(),
    revokedBy: z.string().nullable(),
    revocationReason: z.string().nullable(),
  })
  .meta({ id: "Mandate" });

/**
 * Converts a mandate for the API. A tenant has one policy, so the policy's id is the tenant's. If `usage` is undefined,
 * `usedCalls` is left out.
 */
export function showMandate(tenant: string, mandate: Mandate, usage?: Usage | null): z.infer<typeof mandateSchema> {
  const { terms, policyVersion, revocation, issuedAtMs, expiresAtMs } = mandate;
  const usedCalls = (index: number) => (usage === undefined ? undefined : (usage?.spent[index] ?? 0));
  return {
    mandateId: terms.id,
    status: revocation ? "REVOKED" : hasLapsed(issuedAtMs, expiresAtMs, clock.nowMs()) ? "CLOSED" : "ACTIVE",
    agentPrincipal: terms.agent,
    ownerPrincipal: terms.owner,
    userRole: terms.role,
    purposeId: terms.purpose,
    policyContextId: sessionOfMandate(terms.id),
    policyId: tenant,
    policyVersion,
    grantedPermissions: terms.permissions.map(showPermission),
    budgets: terms.budgets.map(({ on, callsMax }, index) => ({
      ...showPermission(on),
      maxCalls: callsMax,
      usedCalls: usedCalls(index),
    })),
    mandateFingerprint: shortHash([terms, policyVersion, expiresAtMs]),
    issuedAt: isoTime(issuedAtMs),
    expiresAt: isoTime(expiresAtMs),
    revokedAt: revocation && isoTime(revocation.atMs),
    revokedBy: revocation?.by ?? null,
    revocationReason: revocation?.reason ?? null,
  };
}

export const runSchema = z
  .object({
    runId: z.string(),
    runGrantId: z.string().describe("This is the same as `runId`, because a run has one grant."),
    mandateId: z.string(),
    policyContextId: z.string(),
    parentRunId: z.string().nullable(),
    retryOfRunId: z.string().nullable(),
    agentPrincipal: z.string(),
    runtimeInstanceId: z.string(),
    status: z.enum(["ACTIVE", "EXPIRED", ...RUN_ENDINGS]),
    grantedPermissions: z.array(permissionSchema),
    grantFingerprint: z.string(),
    capabilityFingerprint: z.string(),
    issuedAt: time,
    expiresAt: time,
    terminalAt: time.nullable(),
  })
  .meta({ id: "Run" });

export function showRun(run: Run): z.infer<typeof runSchema> {
  const { id, mandateId, permissions, expiresAtMs, endedAtMs } = run;
  return {
    runId: id,
    runGrantId: id,
    mandateId,
    policyContextId: sessionOfMandate(mandateId),
    parentRunId: run.ancestors.at(-1) ?? null,
    retryOfRunId: run.retryOf,
    agentPrincipal: run.agents.at(-1) ?? "",
    runtimeInstanceId: run.runtimeInstanceId,
    status: run.ending ?? (hasLapsed(run.issuedAtMs, expiresAtMs, clock.nowMs()) ? "EXPIRED" : "ACTIVE"),
    grantedPermissions: permissions.map(showPermission),
    grantFingerprint: shortHash([id, permissions, expiresAtMs]),
    capabilityFingerprint: shortHash(run.tokenDigest),
    issuedAt: isoTime(run.issuedAtMs),
    expiresAt: isoTime(expiresAtMs),
    terminalAt: endedAtMs === null ? null : isoTime(endedAtMs),
  };
}

const stage = z.enum(["ALLOW", "DENY", "NOT_EVALUATED"]);

export const receiptSchema = permissionSchema
  .extend({
    id: z.string(),
    sequence: z.int().describe("The sequence number of the call's decision."),
    createdAt: time,
    runId: z.string(),
    runGrantId: z.string(),
    policyContextId: z.string(),
    decision: z.enum(["ALLOW", "DENY"]),
    code: z.enum(DENIAL_CODES).nullable(),
    staticScopeDecision: stage,
    provenanceDecision: stage,
    enforcementStage: z.literal("PRE_EXECUTION"),
    outcome: z.enum(["PENDING", "SUCCEEDED", "FAILED", "NOT_INVOKED"]),
    downstreamInvoked: z.boolean(),
    ruleId: z.string().nullable(),
    reason: z.string(),
    causedByReceiptIds: names,
    inputReferenceAliases: names,
    redactedInputSummary: z.string(),
    redactedResultSummary: z.string().nullable(),
    counterBefore: z.int(),
    counterAfter: z.int(),
    policyId: z.string(),
    policyVersion: z.int(),
  })
  .meta({ id: "Receipt" });

export function showReceipt(tenant: string, receipt: Receipt): z.infer<typeof receiptSchema> {
  const { id, sequence, runId, code, outcome, ruleId, reason, inputAliases, counterBefore, counterAfter } = receipt;
  const isFlowDenied = code === "FLOW_DENIED" || code === "APPROVAL_REQUIRED";
  return {
    id,
    sequence,
    createdAt: isoTime(receipt.atMs),
    runId,
    runGrantId: runId,
    policyContextId: sessionOfMandate(receipt.mandateId),
    ...showPermission(receipt.call),
    decision: code === null ? "ALLOW" : "DENY",
    code,
    staticScopeDecision: code === "RUN_INACTIVE" ? "NOT_EVALUATED" : code === "SCOPE_DENIED" ? "DENY" : "ALLOW",
    provenanceDecision: isFlowDenied ? "DENY" : code === null && inputAliases.length > 0 ? "ALLOW" : "NOT_EVALUATED",
    enforcementStage: "PRE_EXECUTION",
    outcome,
    downstreamInvoked: code === null,
    ruleId,
    reason,
    causedByReceiptIds: receipt.causedBy,
    inputReferenceAliases: inputAliases,
    redactedInputSummary: `${receipt.argumentBytes} bytes, ${inputAliases.length} reference${inputAliases.length === 1 ? "" : "s"}`,
    redactedResultSummary: receipt.resultSummary,
    counterBefore,
    counterAfter,
    policyId: tenant,
    policyVersion: receipt.policyVersion,
  };
}
