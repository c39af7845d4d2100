import type { CallCompletion, Receipt } from "@headgate/schemas";
import { idOf } from "../ids.ts";
import { stateLimits } from "../limits.ts";
import type { Draft } from "../state/draft.ts";
import { type Authority, keptUntilMs } from "./authority.ts";
import { hasRoomForReceipt, spentAfter, usageOf } from "./budgets.ts";
import type { Naming } from "./permissions.ts";
import { addToTally, tallyOf } from "./tallies.ts";

type Judged = Pick<
  Receipt,
  "code" | "ruleId" | "reason" | "causedBy" | "inputAliases" | "argumentBytes" | "policyVersion"
> & { readonly call: Naming };

/** The receipt, the budgets and the count change in the decision that allows the call, so they cannot disagree. */
export function writeReceipt(
  { run, mandate }: Authority,
  judged: Judged,
  isResumed: boolean,
  draft: Draft,
): string | null {
  const { sequence, atMs } = draft;
  const [id, mandateId, untilMs] = [idOf("rcp", sequence), mandate.terms.id, keptUntilMs(mandate)];
  const isAllowed = judged.code === null;
  const costs = isAllowed && !isResumed;
  if (judged.code === "RUN_INACTIVE") {
    if (tallyOf(mandate, ["inactive"], draft) >= stateLimits.inactiveReceiptsMax) return null;
    addToTally(mandate, ["inactive"], draft);
  } else {
    const usage = usageOf(mandate, draft);
    if (!hasRoomForReceipt(usage)) return null;
    const spent = costs ? spentAfter(mandate, usage, judged.call) : usage.spent;
    draft.put(mandateId, { kind: "Usage", mandateId, receipts: usage.receipts + 1, spent }, untilMs);
  }
  const call = judged.call.today;
  const counterBefore = tallyOf(mandate, [call.route, call.tool], draft);
  if (costs) addToTally(mandate, [call.route, call.tool], draft);
  const counters = { counterBefore, counterAfter: counterBefore + Number(costs) };
  const outcome = isAllowed ? "PENDING" : "NOT_INVOKED";
  const place = { id, sequence, atMs, mandateId, runId: run.id };
  draft.put(id, { kind: "Receipt", ...place, ...judged, call, outcome, resultSummary: null, ...counters }, untilMs);
  return id;
}

/** Gives the receipt, if there is one. */
export function closeReceipt({ receiptId, isFailure, summary }: CallCompletion, draft: Draft): Receipt | undefined {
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
