import type { Report } from "../report/schema.ts";

/** What a replay cannot know. Each count is of the calls or outputs that the message speaks of. */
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

export type Unknown = keyof typeof MESSAGES;

/** True of every candidate, so they are said even at a count of 0. */
const STANDING: readonly string[] = ["no_output", "old_text", "same_calls"] satisfies Unknown[];

export function unknownsOf(counts: Partial<Record<string, number>>, hasCandidate: boolean): Report["unknowns"] {
  return Object.entries(MESSAGES)
    .map(([code, message]) => ({ code, count: counts[code] ?? 0, message }))
    .filter(({ code, count }) => count > 0 || (hasCandidate && STANDING.includes(code)));
}
