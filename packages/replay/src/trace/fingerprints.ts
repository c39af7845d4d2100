/**
 * An export has fingerprints and never their key, with which a reader could guess a prompt's words. So that a replay
 * can compare a call's values with them, its line gives the fingerprints of terms that its arguments show anyway.
 */
import {
  assessUnder,
  type Contents,
  likelyNames,
  likelyTerms,
  type PastCall,
  type PolicyInForce,
  policyFor,
} from "@headgate/engine";
import { type Fingerprint, type JsonObject, STORE_SCOPE, termScope } from "@headgate/policy";
import { fingerprintWith } from "@headgate/sealing";
import { NotExported } from "../history/entries.ts";
import { replayLimits } from "../limits.ts";

type Pairs = readonly (readonly [text: string, print: number])[];

/** Where a list is absent, nothing keyed is there to compare with. */
export type Prints = { readonly term_prints?: Pairs | undefined; readonly name_prints?: Pairs | undefined };

/** Whether the export has keyed fingerprints of sessions' terms so far, and of stores' names at all. */
export type Keyed = { readonly hasTerms: boolean; readonly hasNames: boolean };

/** For text that is on this machine anyway, and so needs no key. */
export const plainFingerprint = fingerprintWith("");

/** All that the call's policies asked for, and as many as there is room for of what another might. */
export function printsFor(call: PastCall, args: JsonObject, policies: readonly PolicyInForce[], keyed: Keyed): Prints {
  const [terms, names] = [new Set<string>(), new Set<string>()];
  const noting: Contents = {
    arguments: () => args,
    resource: call.contents.resource,
    fingerprint: (scope) => (text) => (scope === STORE_SCOPE ? names : terms).add(text).size,
  };
  for (const policy of policies) {
    const { active, version } = policyFor(call, policy);
    if (active) assessUnder({ use: call.use, assessment: null }, noting, active, version);
  }
  const pairsOf = (asked: Set<string>, likely: Iterable<string>, scope: string): Pairs => {
    const sizeMax = asked.size + replayLimits.likelyPrintsMax;
    for (const text of likely) if (asked.add(text).size === sizeMax) break;
    const fingerprint = call.contents.fingerprint(scope);
    return Array.from(asked, (text) => [text, fingerprint(text)]);
  };
  const { session } = call.use;
  return {
    term_prints: keyed.hasTerms && session !== null ? pairsOf(terms, likelyTerms(args), termScope(session)) : undefined,
    name_prints: keyed.hasNames ? pairsOf(names, likelyNames(args), STORE_SCOPE) : undefined,
  };
}

export function fingerprintFrom({ term_prints, name_prints }: Prints, scope: string): Fingerprint {
  const pairs = scope === STORE_SCOPE ? name_prints : term_prints;
  if (!pairs) return plainFingerprint;
  const known = new Map(pairs);
  return (text) => {
    const print = known.get(text);
    if (print === undefined) throw new NotExported();
    return print;
  };
}
