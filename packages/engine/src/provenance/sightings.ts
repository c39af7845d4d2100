import { provenanceLimits } from "@headgate/policy";
import type { Change, Sighting, StateOf, Written } from "@headgate/schemas";

export type Origins = StateOf<"Origins">;
export type OriginsChange = Extract<Change, { kind: "OriginsChanged" }>;

export const NO_ORIGINS: Origins = {
  kind: "Origins",
  sightings: [],
  written: { prints: [], isPartial: false },
  isPartial: false,
  untilMs: 0,
  isResumed: null,
};

export function isUntrustedText({ pool }: Sighting): boolean {
  return pool === "identifiers" || pool === "words";
}

export function evolveOrigins(
  origins: Origins = NO_ORIGINS,
  { added, written, isPartial, untilMs }: OriginsChange,
): Origins {
  const all = added.reduce(withSighting, origins.sightings);
  const kept = withinBounds(all);
  const hasLostText = kept.filter(isUntrustedText).length < all.filter(isUntrustedText).length;
  return {
    kind: "Origins",
    sightings: kept,
    written: written ? withWritten(origins.written, written) : origins.written,
    isPartial: origins.isPartial || isPartial || hasLostText,
    untilMs: Math.max(origins.untilMs, untilMs),
    isResumed: origins.isResumed,
  };
}

/** Once some is missing, the rest is of no use. */
function withWritten(before: Written, added: Written): Written {
  const prints = [...new Set([...before.prints, ...added.prints])].sort((a, b) => a - b);
  const isPartial = before.isPartial || added.isPartial || prints.length > provenanceLimits.writtenPrintsMax;
  return { prints: isPartial ? [] : prints, isPartial };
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
