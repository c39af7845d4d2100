/**
 * The extra steps for a call that Headgate relays: its mandate and references are checked before it is judged, and its
 * receipt is written afterwards.
 */

import { type CallPolicies, type Policy, type PolicyInForce, policyFor, toolReferencesOf } from "@headgate/policy";
import {
  type Call,
  type Denial,
  type DenialCode,
  ENTRY_POINTS,
  type GatewayVerdict,
  type Outcome,
  type Permission,
  type ToolUse,
} from "@headgate/schemas";
import { sessionOfMandate } from "../lineage/owners.ts";
import { type Authority, authorityOf, unknownRunToken, whyInactive } from "../mandates/authority.ts";
import { budgetDenial, usageOf } from "../mandates/budgets.ts";
import { type NeededPermissions, permitsBoth } from "../mandates/permissions.ts";
import { writeReceipt } from "../mandates/receipts.ts";
import { NO_REFERENCES, type ResolvedReferences, resolveReferences } from "../references/references.ts";
import { assessmentNeeded, type Draft } from "../state/draft.ts";
import { policyAt } from "../state/in-force.ts";
import { registryName, registryRefusal } from "./access.ts";
import { isAllowed, type Judgement } from "./verdict.ts";

const SEAL_TAG_BYTES = 16;

const CODES: Readonly<Record<Denial["guardrail"], DenialCode>> = {
  run_authority: "RUN_INACTIVE",
  run_scope: "SCOPE_DENIED",
  agent_identity: "SCOPE_DENIED",
  rbac_guard: "SCOPE_DENIED",
  run_budget: "BUDGET_EXHAUSTED",
  reference: "INVALID_REFERENCE",
  cross_app_flow: "FLOW_DENIED",
};

/** What the checks before the judgement found. */
type Admission = {
  readonly authority: Authority | null;
  readonly policy: PolicyInForce;
  /** The mandate's policy, if it is not today's. */
  readonly pinned: PolicyInForce | null;
  readonly needed: NeededPermissions;
  readonly references: ResolvedReferences;
  readonly denial: Denial | null;
};

/** Whether Headgate makes the call itself, as the gateway does. Only such a call can have a mandate or references. */
export function isRelayed({ use }: { readonly use: ToolUse }): boolean {
  return ENTRY_POINTS[use.path].relaysCall === true;
}

/**
 * Checks, in this order, the run's authority, its scope, the references and the budgets. An outcome means that the call
 * gets no verdict.
 */
export function admitRelayedCall(call: Call, draft: Draft, policy: PolicyInForce): Admission | Outcome {
  const { tool, route, session } = call.use;
  const authority = call.run && authorityOf(call.run, draft);
  if (authority === undefined || (authority && session !== sessionOfMandate(authority.run.mandateId)))
    return unknownRunToken();
  const version = authority?.mandate.policyVersion ?? policy.version;
  const kept = version === policy.version ? null : policyAt(draft, version);
  const pinned = kept && policyFor(call, kept);
  const signature = toolReferencesOf([pinned?.saved ?? null, policy.saved], tool, route);
  const needed = permissionsNeeded(tool, route, { policy, pinned });
  const admission = { authority, policy, pinned, needed, references: NO_REFERENCES };

  const isPinLost = version !== policy.version && (!pinned || pinned.errors.length > 0);
  const denial =
    authority && (authorityDenial(authority, isPinLost, draft) ?? scopeDenial(authority, call, needed, draft));
  if (denial) return { ...admission, denial };
  const references = resolveReferences(call, signature, draft);
  if (references === null) return assessmentNeeded();
  if ("guardrail" in references) return { ...admission, denial: references };
  const spent =
    authority && budgetDenial(authority.mandate, usageOf(authority.mandate, draft), call.resumes ? null : needed);
  return { ...admission, references, denial: spent };
}

/**
 * The permission that a tool needs under each policy. If today's gives it no action or kind, it keeps those that it
 * had.
 */
function permissionsNeeded(tool: string, route: string, { policy, pinned }: CallPolicies): NeededPermissions {
  const under = (...policies: (Policy | null)[]): Permission => {
    const { action, resourceKind } = toolReferencesOf(policies, tool, route);
    return { route, tool, action, resourceKind };
  };
  const today = under(policy.saved, pinned?.saved ?? null);
  return { pinned: pinned ? under(pinned.saved) : today, today };
}

function authorityDenial({ run, mandate }: Authority, isPinLost: boolean, draft: Draft): Denial | null {
  const lost = `Run authority is no longer active: policy version ${mandate.policyVersion} can no longer be read`;
  const message = whyInactive(run, draft) ?? (isPinLost ? lost : null);
  return message === null ? null : { guardrail: "run_authority", message };
}

/** Checks the run's permissions. The registry also applies, to every agent that the run's authority came through. */
function scopeDenial({ run }: Authority, { use, role }: Call, needed: NeededPermissions, draft: Draft): Denial | null {
  const message = permitsBoth(run.permissions, needed)
    ? run.agents.map((agent) => registryRefusal(agent, role, registryName(use), draft)).find(Boolean)
    : `This run is not permitted to use '${use.tool}'`;
  return message ? { guardrail: "run_scope", message } : null;
}

/** Writes the call's receipt, and gives the gateway what it needs to pass the call on or to explain why it does not. */
export function concludeRelayedCall(
  call: Call,
  admission: Admission,
  judgement: Judgement,
  draft: Draft,
): GatewayVerdict {
  const { authority, policy, needed, references } = admission;
  const { action, denial, evaluation } = judgement;
  const allowed = isAllowed(judgement);
  const codeOfRules = action === "require_approval" ? "APPROVAL_REQUIRED" : "FLOW_DENIED";
  const code = allowed ? null : denial ? CODES[denial.guardrail] : codeOfRules;
  const [top] = evaluation?.violations ?? [];
  const details = {
    call: needed,
    code,
    ruleId: top?.ruleId ?? null,
    reason: denial?.message ?? evaluation?.message ?? "The call is within the run's permissions",
    causedBy: references.inherited.receipts,
    inputAliases: references.aliases,
    argumentBytes: Math.max(0, call.arguments.ciphertext.length - SEAL_TAG_BYTES),
    policyVersion: policy.version,
  };
  return {
    code,
    receiptId: authority && writeReceipt(authority, details, call.resumes !== null, draft),
    safeAlternatives: allowed
      ? []
      : (top?.safeAlternatives.filter((tool) => mayUse(call, tool, admission, draft)) ?? []),
    swaps: allowed ? references.swaps : [],
    inherited: references.inherited,
  };
}

/** Whether the caller may use a safe alternative. That may be on another route, so any route of the run will do. */
function mayUse({ use, role }: Call, tool: string, { authority, policy, pinned }: Admission, draft: Draft): boolean {
  if ((authority?.run.agents ?? [use.agent]).some((agent) => registryRefusal(agent, role, tool, draft) !== null))
    return false;
  if (!authority) return true;
  const { permissions } = authority.run;
  const routes = new Set([use.route, ...permissions.map(({ route }) => route)]);
  return [...routes].some((route) => permitsBoth(permissions, permissionsNeeded(tool, route, { policy, pinned })));
}
