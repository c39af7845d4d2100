import type { Outcome } from "@headgate/schemas";
import { audited } from "../admin/audit.ts";
import { forgetSightings } from "../provenance/recording.ts";
import type { Draft } from "../state/draft.ts";
import type { TenantState } from "../state/entities.ts";
import type { PolicyInForce } from "../state/in-force.ts";
import { EMPTY_LINEAGE } from "./facts.ts";
import { sessionHolder } from "./holder-ids.ts";
import { readingsOf, sourceOf } from "./labels.ts";

/** Sessions that come from a credential. The front refuses a caller's own session id that starts so. */
export const OWN_SESSION_PREFIX = "headgate:";

export function sessionOfKey(keyId: string): string {
  return `${OWN_SESSION_PREFIX}${keyId}`;
}

export function sessionOfMandate(id: string): string {
  return `${OWN_SESSION_PREFIX}mandate:${id}`;
}

/** A lifetime never shrinks, so a run that is retried after a long pause still holds what the first one read. */
export function openSession(session: string, untilMs: number, draft: Draft): void {
  draft.put(sessionHolder(session), EMPTY_LINEAGE, untilMs);
}

export function showSession(session: string, state: TenantState, policy: PolicyInForce): Outcome {
  const records = readingsOf(state.read("Lineage", sessionHolder(session)), "session", policy).map((reading) => ({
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
