/** Opens, shows and clears sessions. */

import type { PolicyInForce } from "@headgate/policy";
import type { Outcome } from "@headgate/schemas";
import { audited } from "../admin/audit.ts";
import { clearOrigins } from "../provenance/recording.ts";
import { type Draft, rejected } from "../state/draft.ts";
import { EMPTY_LINEAGE } from "./facts.ts";
import { labelFacts, toSource } from "./labelled-facts.ts";
import { hasCalledIn, sessionOfKey, sessionOwner } from "./owners.ts";

/**
 * Opens a mandate's session. A lifetime never shrinks, so a run that is retried after a long pause still has what the
 * first one read.
 */
export function openSession(session: string, untilMs: number, draft: Draft): void {
  draft.put(sessionOwner(session), EMPTY_LINEAGE, untilMs);
}

/**
 * Lists a session's labelled facts. A bound key gets the same refusal for another agent's session as for an unknown
 * one.
 */
export function showSession(session: string, draft: Draft, policy: PolicyInForce): Outcome {
  const { key } = draft;
  if (key?.agent && session !== sessionOfKey(key.id) && !hasCalledIn(session, key.agent, draft)) {
    return rejected("not_found", `Agent '${key.agent}' has made no allowed call in session '${session}'`);
  }
  const records = labelFacts(draft.read("Lineage", sessionOwner(session)), "session", policy).map((labelled) => ({
    source: toSource(labelled, labelled.labels.classification),
    inputSources: labelled.fact.inputSources,
  }));
  return { kind: "SessionShown", records };
}

/** Forgets what a session has read. Its principal keeps its own copy. */
export function clearSession(session: string, draft: Draft): Outcome {
  const owner = sessionOwner(session);
  if (draft.read("Lineage", owner)) draft.put(owner, EMPTY_LINEAGE, draft.atMs);
  clearOrigins(session, draft);
  return audited(draft, { action: "session.clear", target: session });
}
