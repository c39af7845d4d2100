import type { Outcome } from "@headgate/schemas";
import { type Draft, rejected } from "../state/draft.ts";
import { CURRENT_POLICY, policySlot } from "../state/in-force.ts";
import { audited } from "./audit.ts";

/** A null document deletes the policy. That is a version too, so the history has no holes. */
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

/** The refusal of a change that was meant for another version than the one in force. */
export function staleChange(ifVersion: number | null, draft: Draft): Outcome | null {
  const version = versionInForce(draft);
  if (ifVersion === null || ifVersion === version) return null;
  return rejected("conflict", `The policy is now at version ${version}, and not ${ifVersion}. Nothing was changed.`);
}

export function versionInForce(draft: Draft): number {
  return draft.read("PolicyVersion", CURRENT_POLICY)?.version ?? 0;
}
