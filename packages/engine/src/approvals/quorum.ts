/** Works out how many approvals a call needs, and which votes count. */

import type { Consent, Flow, NewKey, Request, Violation, Vote } from "@headgate/schemas";
import type { TenantState } from "../state/entities.ts";

/** The violations that require approval. */
export function holdingViolations({ violations }: Pick<Flow, "violations">): Violation[] {
  return violations.filter(({ action }) => action === "require_approval");
}

/** How many approvals these violations need together. */
export function quorumOf(holding: readonly Violation[]): number {
  return Math.max(...holding.map(({ minApprovals }) => minApprovals));
}

/**
 * Whether an approval is enough. It is not if a rule holds the call that the approvers were not shown, or now needs
 * more of them.
 */
export function covers({ rules, approvals }: Consent, found: Pick<Flow, "violations">): boolean {
  return holdingViolations(found).every(
    ({ ruleId, minApprovals }) => rules.includes(ruleId) && minApprovals <= approvals,
  );
}

export function ruleIdsOf({ violations }: Pick<Flow, "violations">): string[] {
  return holdingViolations({ violations }).map(({ ruleId }) => ruleId);
}

/** What people agreed to for a call that was allowed. */
export function consentOf(flow: Flow | null): Consent {
  return flow?.approval
    ? { rules: ruleIdsOf(flow), approvals: flow.approval.votes.length }
    : { rules: [], approvals: 0 };
}

/** The approvals that still count: one for each key that has not been revoked since it voted. */
export function countedApprovals({ approvals }: Request, state: TenantState): Vote[] {
  return approvals.filter(
    ({ keyId }, index) =>
      state.read("ApiKey", keyId)?.revokedAtMs === null &&
      approvals.findIndex((vote) => vote.keyId === keyId) === index,
  );
}

/** Whether a key's votes are in its own name. Any other key names the person for whom it votes. */
export function votesAsItself({ scope, isPerson }: NewKey): boolean {
  return scope === "approver" || isPerson;
}

/** A name in the form in which it is compared, so that names that a reader would take for the same are one person. */
export function personOf(name: string): string {
  const visible = name.normalize("NFKD").replace(/\p{Default_Ignorable_Code_Point}|(?!\s)\p{Cc}/gu, "");
  // There is no case folding in JavaScript. This round trip takes both sharp s to "ss".
  const folded = visible.toLowerCase().toUpperCase().toLowerCase();
  return folded.normalize("NFKC").replace(/\s+/g, " ").trim();
}
