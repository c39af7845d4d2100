/** What is checked of a call through the MCP gateway before its flow is, and what is written of it afterwards. */

import { type Policy, signatureOf } from "@headgate/policy";
import type { Call, Denial, DenialCode, GatewayVerdict, Outcome, Permission, Verdict } from "@headgate/schemas";
import { sessionOfMandate } from "../lineage/sessions.ts";
import { type Authority, authorityOf, unknownCapability, whyInactive } from "../mandates/authority.ts";
import { budgetDenial, usageOf } from "../mandates/budgets.ts";
import { type Naming, permitsBoth } from "../mandates/permissions.ts";
import { writeReceipt } from "../mandates/receipts.ts";
import { NO_REFERENCES, type Resolution, resolveReferences } from "../references/resolution.ts";
import type { Draft } from "../state/draft.ts";
import { type PolicyInForce, policyAt, policyFor } from "../state/in-force.ts";
import { registryName, registryRefusal } from "./access.ts";
import { assessmentNeeded } from "./assessment.ts";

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

export type Admission = {
  readonly authority: Authority | null;
  readonly policy: PolicyInForce;
  /** The mandate's policy, if it is not today's. */
  readonly pinned: PolicyInForce | null;
  readonly asked: Naming;
  readonly references: Resolution;
  readonly denial: Denial | null;
};

/** In order: the run's authority, its scope, the references, the budgets. */
export function admit(call: Call, draft: Draft, policy: PolicyInForce): Admission | Outcome {
  const { tool, route, session } = call.use;
  const authority = call.run && authorityOf(call.run, draft);
  if (authority === undefined || (authority && session !== sessionOfMandate(authority.run.mandateId)))
    return unknownCapability();
  const version = authority?.mandate.policyVersion ?? policy.version;
  const kept = version === policy.version ? null : policyAt(draft, version);
  const pinned = kept && policyFor(call, kept);
  const signature = signatureOf([pinned?.saved ?? null, policy.saved], tool, route);
  const asked = namingOf(tool, route, { policy, pinned });
  const admission = { authority, policy, pinned, asked, references: NO_REFERENCES };

  const isPinLost = version !== policy.version && (!pinned || pinned.errors.length > 0);
  const denial =
    authority && (authorityDenial(authority, isPinLost, draft) ?? scopeDenial(authority, call, asked, draft));
  if (denial) return { ...admission, denial };
  const references = resolveReferences(call, signature, draft);
  if (references === null) return assessmentNeeded();
  if ("guardrail" in references) return { ...admission, denial: references };
  const spent =
    authority && budgetDenial(authority.mandate, usageOf(authority.mandate, draft), call.resumes ? null : asked);
  return { ...admission, references, denial: spent };
}

/** Where today's policy gives a tool no action or kind, it keeps those that it had. */
function namingOf(tool: string, route: string, { policy, pinned }: Pick<Admission, "policy" | "pinned">): Naming {
  const under = (...policies: (Policy | null)[]): Permission => {
    const { action, resourceKind } = signatureOf(policies, tool, route);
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

/** The registry is the ceiling, for every agent that the run's authority came through. */
function scopeDenial({ run }: Authority, { use, role }: Call, asked: Naming, draft: Draft): Denial | null {
  const message = permitsBoth(run.permissions, asked)
    ? run.agents.map((agent) => registryRefusal(agent, role, registryName(use), draft)).find(Boolean)
    : `This run is not permitted to use '${use.tool}'`;
  return message ? { guardrail: "run_scope", message } : null;
}

export function passageOf(
  call: Call,
  admission: Admission,
  { allowed, denial, flow }: Verdict,
  draft: Draft,
): GatewayVerdict {
  const { authority, policy, asked, references } = admission;
  const held = flow?.effect === "pending_confirmation" ? "APPROVAL_REQUIRED" : "FLOW_DENIED";
  const code = allowed ? null : denial ? CODES[denial.guardrail] : held;
  const [top] = flow?.violations ?? [];
  const judged = {
    call: asked,
    code,
    ruleId: top?.ruleId ?? null,
    reason: denial?.message ?? flow?.message ?? "The call is within the run's permissions",
    causedBy: references.inherited.receipts,
    inputAliases: references.aliases,
    argumentBytes: Math.max(0, call.arguments.ciphertext.length - SEAL_TAG_BYTES),
    policyVersion: policy.version,
  };
  return {
    code,
    receiptId: authority && writeReceipt(authority, judged, call.resumes !== null, draft),
    safeAlternatives: allowed
      ? []
      : (top?.safeAlternatives.filter((tool) => mayUse(call, tool, admission, draft)) ?? []),
    swaps: allowed ? references.swaps : [],
    inherited: references.inherited,
  };
}

/** An alternative may be on another route, so any route of the run's will do. */
function mayUse({ use, role }: Call, tool: string, { authority, policy, pinned }: Admission, draft: Draft): boolean {
  if ((authority?.run.agents ?? [use.agent]).some((agent) => registryRefusal(agent, role, tool, draft) !== null))
    return false;
  if (!authority) return true;
  const { permissions } = authority.run;
  const routes = new Set([use.route, ...permissions.map(({ route }) => route)]);
  return [...routes].some((route) => permitsBoth(permissions, namingOf(tool, route, { policy, pinned })));
}
