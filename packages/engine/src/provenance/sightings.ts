import type { Change, Sighting, StateOf } from "@headgate/schemas";
import { provenanceLimits } from "../limits.ts";

export type Origins = StateOf<"Origins">;
type OriginsChange = Extract<Change, { kind: "OriginsChanged" }>;

export const NO_ORIGINS: Origins = { kind: "Origins", sightings: [], isPartial: false, untilMs: 0 };

export function isUntrustedText({ pool }: Sighting): boolean {
  return pool === "identifiers" || pool === "words";
}

export function evolveOrigins(origins: Origins = NO_ORIGINS, { added, isPartial, untilMs }: OriginsChange): Origins {
  const all = added.reduce(withSighting, origins.sightings);
  const kept = withinBounds(all);
  const hasLostText = kept.filter(isUntrustedText).length < all.filter(isUntrustedText).length;
  return {
    kind: "Origins",
    sightings: kept,
    isPartial: origins.isPartial || isPartial || hasLostText,
    untilMs: Math.max(origins.untilMs, untilMs),
  };
}

/** What is seen again counts as new, and is kept once. */
function withSighting(sightings: readonly Sighting[], newest: Sighting): readonly Sighting[] {
  const fresh = new Set(newest.prints);
  const older = sightings.flatMap((old) => {
    if (old.pool !== newest.pool || old.tool !== newest.tool || old.route !== newest.route || old.ask !== newest.ask)
      return [old];
    const prints = old.prints.filter((print) => !fresh.has(print));
    return prints.length > 0 ? [{ ...old, prints }] : [];
  });
  return [...older, newest];
}

/** Each pool has its own room, so that no flood of one kind pushes out another. */
function withinBounds(sightings: readonly Sighting[]): Sighting[] {
  const room = { ...provenanceLimits.poolPrintsMax };
  const newestFirst = sightings.toReversed().filter(({ pool, prints }) => {
    room[pool] -= Math.max(prints.length, provenanceLimits.sightingPrintsMin);
    return room[pool] >= 0;
  });
  return newestFirst.reverse();
}
