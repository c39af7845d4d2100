/** Under a monitor mode every answer is `allow`, so a change shows only in what the rules found. */
import { type Answer, letsThrough, type PastCall } from "@headgate/engine";
import { type Policy, placeholderRulesOf, TOO_MANY_ITEMS, unmatchedRule } from "@headgate/policy";
import type { Rejudged } from "./simulation/simulation.ts";

/** What a monitor mode kept from being the answer. Null if it was no block and no hold. */
export function monitoredStop({ verdict }: Rejudged): Answer | null {
  if (!verdict?.flow || letsThrough(verdict.flow.action)) return null;
  return verdict.action === "monitor" || verdict.flow.effect === "log" ? verdict.flow.action : null;
}

/** The same for a call that was allowed at the time, though a rule fired. A rule that is not known may have held it. */
export function recordedStop({ recorded, approvals }: PastCall, inForce: Policy | null): Answer | null {
  if (approvals > 0) return null;
  const unmatched = inForce?.unmatched_tools?.action;
  const own = inForce ? [...inForce.rules, ...placeholderRulesOf(inForce)] : [];
  const rules = [...own, ...(unmatched ? [unmatchedRule(unmatched)] : []), TOO_MANY_ITEMS];
  const action = rules.find(({ id }) => id === recorded.rules[0])?.action ?? "require_approval";
  return letsThrough(action) ? null : action;
}

export function looseningOf(stop: Answer, { verdict }: Rejudged) {
  const found = verdict?.flow?.action ?? "allow";
  if (letsThrough(found)) return "monitored_now_allowed";
  return stop === "block" && found === "require_approval" ? "monitored_now_held" : null;
}
