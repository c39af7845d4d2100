/** The `Origins` entity: the fingerprints of the texts that a session was given, kept within bounds. */

import { provenanceLimits } from "@headgate/policy";
import type { Change, FingerprintSet, StateOf, WrittenFingerprints } from "@headgate/schemas";

export type Origins = StateOf<"Origins">;
export type OriginsChange = Extract<Change, { kind: "OriginsChanged" }>;

export const NO_ORIGINS: Origins = {
  kind: "Origins",
  fingerprintSets: [],
  written: { fingerprints: [], isPartial: false },
  isPartial: false,
  untilMs: 0,
  isResumed: null,
};

export function promptSet(fingerprints: readonly number[]): FingerprintSet {
  return { pool: "prompt", tool: "", route: "", entryDigest: "", fingerprints };
}

export function isUntrustedText({ pool }: FingerprintSet): boolean {
  return pool === "identifiers" || pool === "words";
}

export function evolveOrigins(
  origins: Origins = NO_ORIGINS,
  { added, written, isPartial, untilMs }: OriginsChange,
): Origins {
  const all = added.reduce(withSet, origins.fingerprintSets);
  const kept = withinBounds(all);
  const hasLostText = kept.filter(isUntrustedText).length < all.filter(isUntrustedText).length;
  return {
    kind: "Origins",
    fingerprintSets: kept,
    written: written ? withWritten(origins.written, written) : origins.written,
    isPartial: origins.isPartial || isPartial || hasLostText,
    untilMs: Math.max(origins.untilMs, untilMs),
    isResumed: origins.isResumed,
  };
}

/** Adds to what a session wrote. Once some of that is missing, the rest is of no use and is dropped. */
function withWritten(before: WrittenFingerprints, added: WrittenFingerprints): WrittenFingerprints {
  const fingerprints = [...new Set([...before.fingerprints, ...added.fingerprints])].sort((a, b) => a - b);
  const isPartial =
    before.isPartial || added.isPartial || fingerprints.length > provenanceLimits.writtenFingerprintsMax;
  return { fingerprints: isPartial ? [] : fingerprints, isPartial };
}

/** Adds a set. A fingerprint that is seen again moves to the newest set, so it is kept once and dropped last. */
function withSet(fingerprintSets: readonly FingerprintSet[], newest: FingerprintSet): readonly FingerprintSet[] {
  const fresh = new Set(newest.fingerprints);
  const older = fingerprintSets.flatMap((old) => {
    if (
      old.pool !== newest.pool ||
      old.tool !== newest.tool ||
      old.route !== newest.route ||
      old.entryDigest !== newest.entryDigest
    )
      return [old];
    const fingerprints = old.fingerprints.filter((fingerprint) => !fresh.has(fingerprint));
    return fingerprints.length > 0 ? [{ ...old, fingerprints }] : [];
  });
  return [...older, newest];
}

/**
 * Drops the oldest sets that do not fit. Each pool has its own limit, so a flood of one kind cannot push out another.
 */
function withinBounds(fingerprintSets: readonly FingerprintSet[]): FingerprintSet[] {
  const space = { ...provenanceLimits.poolFingerprintsMax };
  const newestFirst = fingerprintSets.toReversed().filter(({ pool, fingerprints }) => {
    space[pool] -= Math.max(fingerprints.length, provenanceLimits.setFingerprintsMin);
    return space[pool] >= 0;
  });
  return newestFirst.reverse();
}
