import { checkAnswers } from "./answers.ts";
import { checkChains } from "./chain.ts";
import type { History, Log, Violation } from "./history.ts";
import { recoveryMs } from "./recovery.ts";
import { checkReplays } from "./replays.ts";
import { checkVerdicts } from "./verdicts.ts";

/** A run that never gave one of these answers has not tried the promise behind it. */
export const ANSWERS_NEEDED = [
  "call pass",
  "call block",
  "call pending_confirmation",
  "call 401",
  "call with approval pass",
  "call with approval block",
  "typo block",
  "typo 422",
  "output SSN",
  "verify valid",
  "verify invalid",
  "run-call pass",
  "run-call BUDGET_EXHAUSTED",
  "run-call RUN_INACTIVE",
];

/** With these a call has no verdict yet, or never gets one. They change nothing. */
const NO_VERDICT = new Set(["AssessmentNeeded", "CallExpired"]);

export type Findings = ReturnType<typeof check>;

/**
 * The log gives an order. If that order respects what each client had heard, each answer is the log's, and the model
 * agrees with each decision, then the clients saw one correct server.
 */
export function check(history: History, log: Log) {
  const counted = log.entries.filter(({ isInPlace }) => isInPlace);
  const effective = counted.filter(({ kind }) => !NO_VERDICT.has(kind));
  const recoveries = history.disturbances.map((each) => ({ name: each.name, ms: recoveryMs(history, each) }));
  const violations: Violation[] = [
    ...checkChains(counted, log),
    ...checkVerdicts(history, effective),
    ...checkAnswers(history, effective),
    ...checkReplays(history, counted),
    ...checkAmount(history),
  ];
  for (const { name, ms } of recoveries) {
    if (ms === null) violations.push({ broken: ["recovery"], text: `${name}: answers did not come back` });
  }
  return { violations, recoveries };
}

function* checkAmount({ operations, callsWanted }: History): Iterable<Violation> {
  const answered = operations.filter(({ ending }) => ending === "answered");
  const calls = answered.filter(({ kind }) => kind === "call").length;
  if (calls < callsWanted) yield { broken: ["too few"], text: `${calls} calls were decided, of ${callsWanted}` };
  const seen = new Set(
    answered.map((each) => `${each.kind}${each.kind === "call" && each.request ? " with approval" : ""} ${each.said}`),
  );
  const missing = ANSWERS_NEEDED.filter((answer) => !seen.has(answer));
  if (missing.length > 0) yield { broken: ["too few"], text: `no client heard: ${missing.join(", ")}` };
}
