/** Issues and revokes mandates. A mandate gives an agent some permissions and budgets for one task. */

import type { PolicyInForce } from "@headgate/policy";
import type { BodyOf, Mandate, Outcome, Run, RunEnding } from "@headgate/schemas";
import { audited } from "../admin/audit.ts";
import { registryRefusal } from "../calls/access.ts";
import { sessionOfMandate } from "../lineage/owners.ts";
import { openSession } from "../lineage/sessions.ts";
import { type Draft, rejected } from "../state/draft.ts";
import { policyAt } from "../state/in-force.ts";
import { rejectOtherAgent } from "../tokens/identities.ts";
import { keptUntilMs } from "./authority.ts";

export function issueMandate(
  { terms, ttlMs, ...body }: BodyOf<"MandateIssued">,
  draft: Draft,
  policy: PolicyInForce,
): Outcome {
  const policyVersion = body.policyVersion ?? policy.version;
  const rejection = rejectOtherAgent(terms.agent, draft);
  if (rejection) return rejection;
  const refusal = registryRefusal(terms.agent, terms.role, null, draft);
  if (refusal !== null) return rejected("forbidden", refusal);
  if (!policyAt(draft, policyVersion)) return rejected("not_found", `Policy version ${policyVersion} not found`);
  if (draft.read("Mandate", terms.id)) return rejected("conflict", `Mandate '${terms.id}' already exists`);

  const { sequence, atMs: issuedAtMs } = draft;
  const mandate = {
    terms,
    policyVersion,
    openRuns: [],
    revocation: null,
    sequence,
    issuedAtMs,
    expiresAtMs: issuedAtMs + ttlMs,
  };
  saveMandate(mandate, draft);
  openSession(sessionOfMandate(terms.id), mandate.expiresAtMs, draft);
  audited(draft, { action: "mandate.issue", target: terms.id, detail: `for ${terms.agent}: ${terms.purpose}` });
  return { kind: "MandateShown", mandate, endedRuns: [] };
}

export function revokeMandate({ id, by, reason }: BodyOf<"MandateRevoked">, draft: Draft): Outcome {
  const found = draft.read("Mandate", id);
  if (!found) return unknownMandate(id);
  const rejection = rejectOtherAgent(found.terms.agent, draft);
  if (rejection) return rejection;
  if (found.revocation) return { kind: "MandateShown", mandate: found, endedRuns: [] };
  const { openRuns, endedRuns } = endRuns(found, () => "REVOKED", draft);
  const revocation = { by: by ?? draft.key?.name ?? "", reason, atMs: draft.atMs };
  audited(draft, { action: "mandate.revoke", target: id, detail: reason });
  return { kind: "MandateShown", mandate: saveMandate({ ...found, openRuns, revocation }, draft), endedRuns };
}

export function saveMandate(mandate: Mandate, draft: Draft): Mandate {
  draft.put(mandate.terms.id, { ...mandate, kind: "Mandate" }, keptUntilMs(mandate));
  return mandate;
}

export function unknownMandate(id: string): Outcome {
  return rejected("not_found", `Mandate '${id}' not found`);
}

/**
 * The runs that have not expired by the confirmed time. One that has expired only by an unconfirmed clock may be active
 * again, so a revocation must still reach it.
 */
export function stillOpen({ openRuns }: Mandate, { confirmedMs }: Draft): Mandate["openRuns"] {
  return openRuns.filter(({ expiresAtMs }) => expiresAtMs > confirmedMs);
}

/** Ends each open run that `endingOf` gives an ending for, all in this one decision. The caller saves the mandate. */
export function endRuns(
  mandate: Mandate,
  endingOf: (run: Run) => RunEnding | null,
  draft: Draft,
): Pick<Mandate, "openRuns"> & { readonly endedRuns: readonly string[] } {
  const open = stillOpen(mandate, draft);
  const ended = new Set<string>();
  for (const { id } of open) {
    const run = draft.read("Run", id);
    const ending = run && endingOf(run);
    if (!run || !ending) continue;
    draft.put(id, { ...run, ending, endedAtMs: draft.atMs }, keptUntilMs(mandate));
    ended.add(id);
  }
  return { openRuns: open.filter(({ id }) => !ended.has(id)), endedRuns: [...ended] };
}
