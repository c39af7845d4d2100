/**
 * The fingerprints in an export. An export never has their key, with which a reader could guess a prompt's words. So
 * that a replay can still compare a call's values with them, each call's line gives the fingerprints of terms that its
 * arguments show anyway.
 */

import type { PastCall } from "@headgate/engine/replay";
import {
  assessUnder,
  type CallContents,
  type Fingerprint,
  type JsonObject,
  likelyNames,
  likelyTerms,
  type PolicyInForce,
  policyFor,
  STORE_SCOPE,
  termScope,
} from "@headgate/policy";
import { fingerprintWith } from "@headgate/sealing";
import { NotExported } from "../history/entries.ts";
import { replayLimits } from "../limits.ts";

type Pairs = readonly (readonly [text: string, fingerprint: number])[];

/** The fingerprints on a call's line. A list is absent if the export has no keyed fingerprints to compare it with. */
export type LineFingerprints = { readonly term_prints?: Pairs | undefined; readonly name_prints?: Pairs | undefined };

/** Whether the export has had keyed fingerprints of sessions' terms so far, and whether it has any of stores' names. */
export type KeyedFingerprints = { readonly hasTerms: boolean; readonly hasNames: boolean };

/** A fingerprint with no key, for text that is on this machine anyway. */
export const plainFingerprint = fingerprintWith("");

/**
 * Gives every fingerprint that the call's policies need, and a limited number that another policy is likely to need.
 */
export function fingerprintsForLine(
  call: PastCall,
  args: JsonObject,
  policies: readonly PolicyInForce[],
  keyed: KeyedFingerprints,
): LineFingerprints {
  const [terms, names] = [new Set<string>(), new Set<string>()];
  const recording: CallContents = {
    arguments: () => args,
    resource: call.contents.resource,
    fingerprint: (scope) => (text) => (scope === STORE_SCOPE ? names : terms).add(text).size,
  };
  for (const policy of policies) {
    const { active, version } = policyFor(call, policy);
    if (active) assessUnder({ use: call.use, assessment: null }, recording, active, version);
  }
  const pairsOf = (needed: Set<string>, likely: Iterable<string>, scope: string): Pairs => {
    const sizeMax = needed.size + replayLimits.likelyFingerprintsMax;
    for (const text of likely) if (needed.add(text).size === sizeMax) break;
    const fingerprint = call.contents.fingerprint(scope);
    return Array.from(needed, (text) => [text, fingerprint(text)]);
  };
  const { session } = call.use;
  return {
    term_prints: keyed.hasTerms && session !== null ? pairsOf(terms, likelyTerms(args), termScope(session)) : undefined,
    name_prints: keyed.hasNames ? pairsOf(names, likelyNames(args), STORE_SCOPE) : undefined,
  };
}

/**
 * Gives a fingerprint function that looks values up in a call's line. It throws `NotExported` for one that is missing.
 */
export function fingerprintFrom({ term_prints, name_prints }: LineFingerprints, scope: string): Fingerprint {
  const pairs = scope === STORE_SCOPE ? name_prints : term_prints;
  if (!pairs) return plainFingerprint;
  const known = new Map(pairs);
  return (text) => {
    const fingerprint = known.get(text);
    if (fingerprint === undefined) throw new NotExported();
    return fingerprint;
  };
}
