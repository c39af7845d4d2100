/** The policies that a history was recorded under, and how long each lets state live. */

import { stateLimits } from "@headgate/engine/state";
import { compileVersion, NO_POLICY, POLICY_LIMITS, type Policy, type PolicyInForce } from "@headgate/policy";
import { LRUCache } from "lru-cache";
import { replayLimits } from "../limits.ts";
import type { RecordedPolicy } from "./entries.ts";

/** The longest session lifetime that a policy may set. */
export const LIFETIME_MS_MAX = POLICY_LIMITS.sessionSecondsMax * 1000;

/** The engine keeps an item for a 32nd longer than its store asks. */
const KEPT_MS_PER_DAY = (86_400_000 * 33) / 32;
/** The longest that any policy can keep a stored item. */
export const ITEM_LIFETIME_MS_MAX = POLICY_LIMITS.keepDaysMax * KEPT_MS_PER_DAY;

type Lifetimes = Pick<Policy, "session_ttl_seconds" | "principal_window_seconds">;

/** The longest that a session or a principal outlasts its latest event. A mandate's session is the exception. */
export function lifetimeMsOf(policy: Lifetimes | null): number {
  const sessionSeconds = policy?.session_ttl_seconds ?? stateLimits.defaultSessionSeconds;
  return Math.max(sessionSeconds, policy?.principal_window_seconds ?? 0) * 1000;
}

/** The longest that a stored item outlasts its latest write. It is 0 if the policy has no store. */
export function itemLifetimeMsOf(policy: Pick<Policy, "stores"> | null): number {
  return Math.max(0, ...Object.values(policy?.stores ?? {}).map(({ keep_days }) => keep_days * KEPT_MS_PER_DAY));
}

/** The policies that were in force, by version. */
export class RecordedPolicies {
  readonly #documents = new Map<number, RecordedPolicy>();
  readonly #compiled = new LRUCache<number, PolicyInForce>({ max: replayLimits.compiledPoliciesMax });

  add(policy: RecordedPolicy): void {
    if (this.#documents.get(policy.version)?.document !== policy.document) this.#compiled.delete(policy.version);
    this.#documents.set(policy.version, policy);
  }

  /** Drops the versions that the decider no longer kept at this one, because no later event can be under them. */
  forgetUnreachable(version: number): void {
    for (const old of this.#documents.keys()) {
      if (old > version - stateLimits.policyVersionsKept) return;
      this.#documents.delete(old);
      this.#compiled.delete(old);
    }
  }

  /** Gives the compiled policy, or null if the history does not have that version. */
  at(version: number): PolicyInForce | null {
    if (version === 0) return NO_POLICY;
    const known = this.#compiled.get(version);
    if (known) return known;
    const stored = this.#documents.get(version);
    if (!stored) return null;
    const compiled = compileVersion(stored);
    this.#compiled.set(version, compiled);
    return compiled;
  }
}
