/** Applies the changes that decisions carry. Every copy of the state is built with this function. */

import type { Change, Entity, EntityChange, EntityState } from "@headgate/schemas";
import { evolveLineage } from "./lineage/facts.ts";
import { evolveOrigins } from "./provenance/origins.ts";
import { isExpired, isKind } from "./state/entities.ts";
import { withNumber } from "./state/seen.ts";

/**
 * Folds one change of a decision into its entity. It needs no policy, and folding the same change again does nothing.
 */
export function evolve(
  entity: Entity | undefined,
  { change, expiresAtMs }: EntityChange,
  decision: { readonly sequence: number; readonly atMs: number; readonly unconfirmedMs?: number | null },
): Entity {
  if (entity && entity.version >= decision.sequence) return entity;
  const live = entity && !isExpired(entity, decision.atMs - (decision.unconfirmedMs ?? 0)) ? entity : undefined;
  return {
    version: decision.sequence,
    // A lifetime never shrinks. So once the newest version has expired, every older one has too, and a stale copy
    // in a snapshot cannot bring the entity back.
    expiresAtMs: expiresAtMs === null ? null : Math.max(expiresAtMs, live?.expiresAtMs ?? 0),
    state: nextState(live?.state, change),
  };
}

function nextState(state: EntityState | undefined, change: Change): EntityState {
  switch (change.kind) {
    case "Replaced":
      return change.state;
    case "LineageChanged":
      return evolveLineage(isKind(state, "Lineage") ? state : undefined, change);
    case "OriginsChanged":
      return evolveOrigins(isKind(state, "Origins") ? state : undefined, change);
    case "EventSeen":
      return { kind: "Sender", seen: withNumber(isKind(state, "Sender") ? state.seen : [], change.number) };
  }
}
