/** Writes a receipt for each call under a mandate, and closes it when the call ends. */

import type { CallCompletion, Receipt } from "@headgate/schemas";
import { idOf } from "../ids.ts";
import { stateLimits } from "../limits.ts";
import type { Draft } from "../state/draft.ts";
import { type Authority, keptUntilMs } from "./authority.ts";
import { addToTally, hasRoomForReceipt, spentAfter, tallyOf, usageOf } from "./budgets.ts";
import type { NeededPermissions } from "./permissions.ts";

type ReceiptDetails = Pick<
  Receipt,
  "code" | "ruleId" | "reason" | "causedBy" | "inputAliases" | "argumentBytes" | "policyVersion"
> & { readonly call: NeededPermissions };

/**
 * Writes a call's receipt and gives its id, or null if the mandate can have no more. The receipt, the budgets and the
 * count change in the decision that allows the call, so they cannot disagree.
 */
export function writeReceipt(
  { run, mandate }: Authority,
  details: ReceiptDetails,
  isResumed: boolean,
  draft: Draft,
): string | null {
  const { sequence, atMs } = draft;
  const [id, mandateId, untilMs] = [idOf("rcp", sequence), mandate.terms.id, keptUntilMs(mandate)];
  const isAllowed = details.code === null;
  const costs = isAllowed && !isResumed;
  if (details.code === "RUN_INACTIVE") {
    if (tallyOf(mandate, ["inactive"], draft) >= stateLimits.inactiveReceiptsMax) return null;
    addToTally(mandate, ["inactive"], draft);
  } else {
    const usage = usageOf(mandate, draft);
    if (!hasRoomForReceipt(usage)) return null;
    const spent = costs ? spentAfter(mandate, usage, details.call) : usage.spent;
    draft.put(mandateId, { kind: "Usage", mandateId, receipts: usage.receipts + 1, spent }, untilMs);
  }
  const call = details.call.today;
  const counterBefore = tallyOf(mandate, [call.route, call.tool], draft);
  if (costs) addToTally(mandate, [call.route, call.tool], draft);
  const counters = { counterBefore, counterAfter: counterBefore + Number(costs) };
  const outcome = isAllowed ? "PENDING" : "NOT_INVOKED";
  const place = { id, sequence, atMs, mandateId, runId: run.id };
  draft.put(id, { kind: "Receipt", ...place, ...details, call, outcome, resultSummary: null, ...counters }, untilMs);
  return id;
}

/** Records how a call ended, and gives its receipt, if it has one. */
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
