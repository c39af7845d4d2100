import type { Outcome } from "@headgate/schemas";
import { audited } from "../admin/audit.ts";
import { forgetSightings } from "../provenance/recording.ts";
import { type Draft, rejected } from "../state/draft.ts";
import type { PolicyInForce } from "../state/in-force.ts";
import { hasCalledIn } from "./callers.ts";
import { EMPTY_LINEAGE } from "./facts.ts";
import { sessionHolder, sessionOfKey } from "./holder-ids.ts";
import { readingsOf, sourceOf } from "./labels.ts";

export { OWN_SESSION_PREFIX, sessionOfKey, sessionOfMandate } from "./holder-ids.ts";

/** A lifetime never shrinks, so a run that is retried after a long pause still holds what the first one read. */
export function openSession(session: string, untilMs: number, draft: Draft): void {
  draft.put(sessionHolder(session), EMPTY_LINEAGE, untilMs);
}

/** A bound key gets the same refusal for another agent's session as for one that does not exist. */
export function showSession(session: string, draft: Draft, policy: PolicyInForce): Outcome {
  const { key } = draft;
  if (key?.agent && session !== sessionOfKey(key.id) && !hasCalledIn(session, key.agent, draft)) {
    return rejected("not_found", `Agent '${key.agent}' has made no allowed call in session '${session}'`);
  }
  const records = readingsOf(draft.read("Lineage", sessionHolder(session)), "session", policy).map((reading) => ({
    source: sourceOf(reading, reading.label),
    inputSources: reading.fact.inputSources,
  }));
  return { kind: "SessionShown", records };
}

export function clearSession(session: string, draft: Draft): Outcome {
  const holder = sessionHolder(session);
  if (draft.read("Lineage", holder)) draft.put(holder, EMPTY_LINEAGE, draft.atMs);
  forgetSightings(session, draft);
  return audited(draft, { action: "session.clear", target: session });
}
