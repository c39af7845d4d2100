/**
 * What a caller may use, as far as this front's control state knows. It shapes what a caller is shown, such as lists
 * of tools and advice. The decider still judges every call.
 */
import { adviceOf, permits, policyAt, policyInForce, registryRefusal } from "@headgate/engine/state";
import { type CallPolicies, masksOutputs, type Policy, type ToolReferences, toolReferencesOf } from "@headgate/policy";
import type { Verdict } from "@headgate/schemas";
import type { Front } from "../front.ts";
import { BadRunToken, Refusal } from "../refusal.ts";
import type { Caller } from "./caller.ts";

/** The policies that judge a caller: today's, and the one that its mandate pins if that is another. */
export function policiesFor({ stream }: Front, { sender, run }: Caller): CallPolicies {
  const state = stream.control.of(sender.tenant);
  const policy = policyInForce(state);
  const isPinned = run !== null && run.mandate.policyVersion !== policy.version;
  return { policy, pinned: isPinned ? policyAt(state, run.mandate.policyVersion) : null };
}

/** The documents of the mandate's policy and of today's. Without a mandate, both are today's. */
function policyDocumentsFor(front: Front, caller: Caller): [pinned: Policy | null, today: Policy | null] {
  const { policy, pinned } = policiesFor(front, caller);
  const isTodays = !caller.run || caller.run.mandate.policyVersion === policy.version;
  return [isTodays ? policy.saved : (pinned?.saved ?? null), policy.saved];
}

/** What the caller's policies say of a tool: its action, and the references that it takes and issues. */
export function signatureFor(front: Front, caller: Caller, tool: string, route: string): ToolReferences {
  return toolReferencesOf([...new Set(policyDocumentsFor(front, caller))], tool, route);
}

/** Whether the caller's run permits a tool, under the name that each policy gives it, as the decider checks it. */
export function isPermitted(front: Front, caller: Caller, tool: string, route: string): boolean {
  const [pinned, today] = policyDocumentsFor(front, caller);
  return [[pinned], [today, pinned]].every((policies) => {
    const { action, resourceKind } = toolReferencesOf(policies, tool, route);
    return !caller.run || permits(caller.run.run.permissions, { route, tool, action, resourceKind });
  });
}

/** Why the agent registry bars the caller from a tool, or from everything if `tool` is null. Null if it does not. */
export function whyBarred({ stream }: Front, { sender, agent, role, run }: Caller, tool: string | null): string | null {
  const state = stream.control.of(sender.tenant);
  if (!run && state.read("Tenant")?.mode === "monitor") return null;
  return (run?.run.agents ?? [agent]).map((each) => registryRefusal(each, role, tool, state)).find(Boolean) ?? null;
}

/** Refuses a caller whose run has ended or whose agent is barred. It is for requests that the decider never judges. */
export function refuseIfInactive(front: Front, caller: Caller): void {
  if (caller.run?.inactiveBecause) throw new BadRunToken(caller.run.inactiveBecause);
  const reason = whyBarred(front, caller, null);
  if (reason !== null) throw new Refusal(403, reason);
}

/** Whether today's policy may mask a tool's outputs. */
export function mayBeMasked(front: Front, caller: Caller, tool: string, route: string): boolean {
  const { active } = policiesFor(front, caller).policy;
  return active !== null && masksOutputs(active.forTool(tool, route));
}

/** The advice for a call that was stopped. Of a rule's safe alternatives, it names those that the caller may use. */
export function adviceFor({ stream }: Front, { sender, agent, role }: Caller, verdict: Verdict): string | null {
  if (verdict.allowed) return null;
  const state = stream.control.of(sender.tenant);
  const alternatives = verdict.flow?.violations[0]?.safeAlternatives ?? [];
  const usable = alternatives.filter((tool) => registryRefusal(agent, role, tool, state) === null);
  return adviceOf(verdict, usable);
}
