/** The report's `unknowns`, which say what a replay cannot know, and the tests that detect some of them. */

import { type Action, hadArguments, letsThrough, type PastCall, type PastOutput } from "@headgate/engine/replay";
import {
  coversSelectors,
  type OutputSelectors,
  outputSelectorsOf,
  type Policy,
  type PolicyInForce,
  placeholderRulesOf,
  TOO_MANY_ITEMS,
  type ToolPolicy,
  unmatchedRule,
} from "@headgate/policy";
import type { Report } from "../report/schema.ts";
import type { SimulatedAnswer } from "../simulation/simulation.ts";

/** The message for each code. Its count is of the calls or outputs that the message speaks of. */
const MESSAGES = {
  no_output:
    "A call that was blocked or held has no output. Where it is newly allowed, the tags of what it would have returned are missing, so later calls may look safer than they would be.",
  old_text:
    "Old text cannot be scanned with a new pattern. Outputs keep the tags that they were given, even where the candidate's tag_patterns differ.",
  unasked_outputs:
    "The candidate or the baseline asks of these outputs what no policy or shadow asked at the time, and their text is gone. A condition on a result counts as hit, no field is trusted, and no item is named. Set the policy as the shadow to have them asked.",
  masking_assumed:
    "The candidate masks something in these outputs that was not masked at the time. Masking is assumed to succeed, so they lose the labels that it would lift.",
  same_calls:
    "Agents are taken to make the same calls as they did. One that is newly stopped might have tried something else.",
  dropped_outputs: "These outputs are left out, as their calls would not have been made.",
  no_votes: "Nobody voted on the newly held calls. They count as never made.",
  monitor_mode: "A monitor mode lets these calls through. Replay with --enforce to see them stopped.",
  enforcement_off:
    "An enforcing policy judged these calls, and the candidate only monitors. --enforce hides that, so saving the candidate would let through what is shown as stopped.",
  monitored_now_allowed:
    "A monitor mode let these calls through, so their answer cannot loosen. A rule would have stopped them, and none of the candidate's would.",
  monitored_now_held:
    "A monitor mode let these calls through, so their answer cannot loosen. A rule would have blocked them, and the candidate would only hold them.",
  flow_control_off: "Flow control was off for these calls. Replay with --enforce to see them judged.",
  before_history:
    "These calls are not judged: their session, their principal or a stored item behind them may have begun before the history does.",
  unreadable_arguments:
    "These calls are not judged: their arguments, or those of a read behind them, are sealed under a key that is gone.",
  not_exported:
    "These calls are not judged: the export has no fingerprint for a value that the policy asks about. Replay on the server.",
  degraded: "These calls are not judged: a front answered them by itself, in an outage.",
  policy_not_kept: "These calls are not judged: the policy that was in force is no longer kept.",
  other_engine:
    "These calls differ from the record, and the cause may be the engine and not the policy: another version decided some of the history, and the recorded policies could not be tried on them again.",
  other_references:
    "The candidate's references differ from those under which these gateway calls were made. Their tokens, labels and mandate checks stay as recorded.",
  out_of_order: "These events are dated before an earlier line, and were given its time.",
  names_left_out: "There are too many names. These uses are in the totals, and not in the tables.",
} as const;

/** The code of one thing that a replay cannot know. */
export type Unknown = keyof typeof MESSAGES;

/** These are true of every candidate, so they are listed even with a count of 0. */
const ALWAYS_SHOWN: readonly string[] = ["no_output", "old_text", "same_calls"] satisfies Unknown[];

export function unknownsOf(counts: Partial<Record<string, number>>, hasCandidate: boolean): Report["unknowns"] {
  return Object.entries(MESSAGES)
    .map(([code, message]) => ({ code, count: counts[code] ?? 0, message }))
    .filter(({ code, count }) => count > 0 || (hasCandidate && ALWAYS_SHOWN.includes(code)));
}

/**
 * Gives the block or hold that a monitor mode turned into `allow`, or null. Under a monitor mode every answer is
 * `allow`, so a change shows only in what the rules found.
 */
export function monitoredStop({ verdict }: SimulatedAnswer): Action | null {
  if (!verdict?.flow || letsThrough(verdict.flow.action)) return null;
  return verdict.action === "monitor" || verdict.flow.effect === "log" ? verdict.flow.action : null;
}

/**
 * Like `monitoredStop`, for a recorded call that was allowed though a rule fired. A rule that is not known counts as a
 * hold.
 */
export function recordedStop({ recorded, approvals }: PastCall, inForce: Policy | null): Action | null {
  if (approvals > 0) return null;
  const unmatched = inForce?.unmatched_tools?.action;
  const own = inForce ? [...inForce.rules, ...placeholderRulesOf(inForce)] : [];
  const rules = [...own, ...(unmatched ? [unmatchedRule(unmatched)] : []), TOO_MANY_ITEMS];
  const action = rules.find(({ id }) => id === recorded.rules[0])?.action ?? "require_approval";
  return letsThrough(action) ? null : action;
}

/** Says how the candidate is looser than a stop that was only monitored, if it is. */
export function looseningOf(stop: Action, { verdict }: SimulatedAnswer) {
  const found = verdict?.flow?.action ?? "allow";
  if (letsThrough(found)) return "monitored_now_allowed";
  return stop === "block" && found === "require_approval" ? "monitored_now_held" : null;
}

const selectorsByPlacement = new WeakMap<ToolPolicy, OutputSelectors | null>();

/** Whether the policy has a selector for this output that was not evaluated while the output's text was available. */
export function hasUnevaluatedSelectors(output: PastOutput, { active }: PolicyInForce): boolean {
  if (!active || !(active.testsOrigins || active.policy.resources || active.policy.stores)) return false;
  const { use, findings } = output;
  const toolPolicy = active.forTool(use.tool, use.route);
  if (!selectorsByPlacement.has(toolPolicy))
    selectorsByPlacement.set(toolPolicy, outputSelectorsOf([active], use.tool, use.route));
  const selectors = selectorsByPlacement.get(toolPolicy);
  return !!selectors && !coversSelectors(findings, selectors, hadArguments(output));
}
