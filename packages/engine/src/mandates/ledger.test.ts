import fc from "fast-check";
import { expect, test } from "vitest";
import { Ledger } from "../testing/ledger.ts";
import { mandateHistory, playMandates } from "../testing/mandate-histories.ts";

const CAUSES = {
  ALLOWED: ["call", "beside a payment"],
  RUN_INACTIVE: [
    ...["ended", "expired", "key revoked"].flatMap((why) => [why, `${why} above`]),
    "mandate revoked",
    "mandate expired",
  ],
  SCOPE_DENIED: ["own request", "inherited"],
  INVALID_REFERENCE: ["raw", "kind", "context"],
  BUDGET_EXHAUSTED: ["call"],
  FLOW_DENIED: ["session", "reference", "merged reference"],
  DONE: ["issue", "start", "delegate", "retry", "end", "wait", "revokeMandate", "revokeKey"],
  REFUSED: ["no authority", "nothing held", "out of reach", "still active", "retry of a revoked run"],
};

function answerOf({ kind, outcome }) {
  if (kind === "call") return outcome.gatewayVerdict.code ?? "ALLOWED";
  return outcome?.kind === "Rejected" && kind !== "revokeKey" ? "REFUSED" : "DONE";
}

test("over generated histories, the engine answers as the ledger does", () => {
  const reached = new Set();
  const property = fc.property(mandateHistory, (history) => {
    const ledger = new Ledger();
    const turns = Array.from(playMandates(history));
    expect(turns.map((turn) => [turn.id, answerOf(turn)])).toStrictEqual(
      turns.map((turn) => [turn.id, ledger.answer(turn)]),
    );
    for (const each of ledger.reached) reached.add(each);
  });
  fc.assert(property, { seed: 4, numRuns: 150 });
  const expected = Object.entries(CAUSES).flatMap(([answer, causes]) => causes.map((cause) => `${answer}: ${cause}`));
  expect([...reached].sort()).toStrictEqual(expected.sort());
});
