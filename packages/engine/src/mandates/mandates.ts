import type { BodyOf, Mandate, Outcome } from "@headgate/schemas";
import { audited } from "../admin/audit.ts";
import { registryRefusal } from "../calls/access.ts";
import { openSession, sessionOfMandate } from "../lineage/sessions.ts";
import { type Draft, rejected } from "../state/draft.ts";
import { type PolicyInForce, policyAt } from "../state/in-force.ts";
import { strangerTo } from "../tokens/identities.ts";
import { keptUntilMs } from "./authority.ts";
import { endRuns } from "./endings.ts";

export function issueMandate(
  { terms, ttlMs, ...body }: BodyOf<"MandateIssued">,
  draft: Draft,
  policy: PolicyInForce,
): Outcome {
  const policyVersion = body.policyVersion ?? policy.version;
  const stranger = strangerTo(terms.agent, draft);
  if (stranger) return stranger;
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
  const stranger = strangerTo(found.terms.agent, draft);
  if (stranger) return stranger;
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
