/** Saves and deletes a tenant's policy. */

import type { Outcome } from "@headgate/schemas";
import { type Draft, rejected } from "../state/draft.ts";
import { CURRENT_POLICY, policySlot } from "../state/in-force.ts";
import { audited } from "./audit.ts";

/** Saves a new version. A null document deletes the policy, which is a version too, so that the history has no gaps. */
export function savePolicy(
  document: string | null,
  restoredFrom: number | null,
  draft: Draft,
  saveAction = "policy.save",
): Outcome {
  const current = draft.read("PolicyVersion", CURRENT_POLICY);
  if (document === null && !current?.document) return { kind: "NothingChanged" };
  const version = (current?.version ?? 0) + 1;
  const { atMs: savedAtMs, metadata } = draft;
  const saved = { kind: "PolicyVersion", version, document, restoredFrom, savedAtMs, keyId: metadata.keyId } as const;
  draft.put(CURRENT_POLICY, saved);
  draft.put(policySlot(version), saved);
  const action = document === null ? "policy.delete" : restoredFrom === null ? saveAction : "policy.rollback";
  const detail = restoredFrom === null ? "" : `restores version ${restoredFrom}`;
  return audited(draft, { action, target: `version ${version}`, detail });
}

/** Rejects a change that was meant for a version other than the one in force. Null if the change may go ahead. */
export function staleChange(ifVersion: number | null, draft: Draft): Outcome | null {
  const version = versionInForce(draft);
  if (ifVersion === null || ifVersion === version) return null;
  return rejected("conflict", `The policy is now at version ${version}, and not ${ifVersion}. Nothing was changed.`);
}

export function versionInForce(draft: Draft): number {
  return draft.read("PolicyVersion", CURRENT_POLICY)?.version ?? 0;
}
