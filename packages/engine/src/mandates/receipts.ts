import type { Receipt, Settlement } from "@headgate/schemas";
import { idOf } from "../ids.ts";
import type { Draft } from "../state/draft.ts";
import { type Authority, keptUntilMs } from "./authority.ts";
import { hasRoomForReceipt, spentAfter, usageOf } from "./budgets.ts";

type Judged = Pick<
  Receipt,
  "call" | "code" | "ruleId" | "reason" | "causedBy" | "inputAliases" | "argumentBytes" | "policyVersion"
>;

/** The receipt, the budgets and the count change in the decision that allows the call, so they cannot disagree. */
export function writeReceipt(
  { run, mandate }: Authority,
  judged: Judged,
  isResumed: boolean,
  draft: Draft,
): string | null {
  const usage = usageOf(mandate, draft);
  if (!hasRoomForReceipt(usage)) return null;
  const { sequence, atMs } = draft;
  const [id, mandateId, untilMs] = [idOf("rcp", sequence), mandate.terms.id, keptUntilMs(mandate)];
  const isAllowed = judged.code === null;
  const costs = isAllowed && !isResumed;
  const tally = JSON.stringify([mandateId, judged.call.route, judged.call.tool]);
  const counterBefore = draft.read("Tally", tally)?.calls ?? 0;
  const counterAfter = counterBefore + Number(costs);
  if (costs) draft.put(tally, { kind: "Tally", calls: counterAfter }, untilMs);
  const spent = costs ? spentAfter(mandate, usage, judged.call) : usage.spent;
  draft.put(mandateId, { kind: "Usage", mandateId, receipts: usage.receipts + 1, spent }, untilMs);
  const outcome = isAllowed ? "PENDING" : "NOT_INVOKED";
  const place = { id, sequence, atMs, mandateId, runId: run.id };
  draft.put(
    id,
    { kind: "Receipt", ...place, ...judged, outcome, resultSummary: null, counterBefore, counterAfter },
    untilMs,
  );
  return id;
}

/** Gives the receipt, if there is one. */
export function closeReceipt({ receiptId, isFailure, summary }: Settlement, draft: Draft): Receipt | undefined {
  const receipt = receiptId === null ? undefined : draft.read("Receipt", receiptId);
  const mandate = receipt && draft.read("Mandate", receipt.mandateId);
  if (mandate && receipt.outcome === "PENDING") {
    draft.put(
      receipt.id,
      { ...receipt, outcome: isFailure ? "FAILED" : "SUCCEEDED", resultSummary: summary },
      keptUntilMs(mandate),
    );
  }
  return receipt;
}
