/** Records how a call that Headgate relayed has ended. */

import type { PolicyInForce } from "@headgate/policy";
import type { Output } from "@headgate/schemas";
import { detailsEndMs } from "../lineage/owners.ts";
import { closeReceipt } from "../mandates/receipts.ts";
import type { Draft } from "../state/draft.ts";
import { joinAncestries } from "./references.ts";

/**
 * Closes the call's receipt, and stores the references in its result. A late scan does this again, which is harmless.
 */
export function completeRelayedCall({ use, completion }: Output, draft: Draft, policy: PolicyInForce): void {
  const { session, tool, route } = use;
  if (!completion || session === null) return;
  const receipt = closeReceipt(completion, draft);
  const expiresAtMs = (receipt && draft.read("Mandate", receipt.mandateId)?.expiresAtMs) ?? detailsEndMs(draft, policy);
  const { sequence, atMs } = draft;
  for (const { id, referenceKind, labels, value } of completion.references) {
    const ancestry = joinAncestries([completion.inherited, { labels, receipts: receipt ? [receipt.id] : [] }]);
    draft.put(
      id,
      { kind: "Reference", session, referenceKind, value, ancestry, tool, route, sequence, atMs },
      expiresAtMs,
    );
  }
}
