/** Traces the values in a call's arguments to their origins, by looking up their fingerprints in the session's sets. */

import { type CompiledPolicy, type Condition, hasFingerprint, valuePathsOf } from "@headgate/policy";
import type { ArgumentOrigin, FingerprintSet, TracedArgument } from "@headgate/schemas";
import { hasOutputNotMarkedUntrusted } from "../lineage/facts.ts";
import type { LabelledFact } from "../lineage/labelled-facts.ts";
import { isUntrustedText, NO_ORIGINS, type Origins } from "./origins.ts";

type Origin = NonNullable<ArgumentOrigin["origin"]>;

/** Every set of origins that a value may have. If there is only one set, its origins are certain. */
type Trace = readonly (readonly Origin[])[];

const UNTRACEABLE: Trace = [["prompt"], ["trusted"], ["untrusted"], ["nowhere"]];

/** Tests conditions on origins, for one call in one session. */
export class Tracer {
  readonly #traced: readonly TracedArgument[];
  readonly #pools: Readonly<Record<Exclude<Origin, "nowhere">, readonly FingerprintSet[]>>;
  readonly #hasAllUntrustedText: boolean;
  readonly #isResumed: boolean;
  readonly #traces = new Map<string, readonly Trace[]>();

  constructor(
    traced: readonly TracedArgument[],
    { fingerprintSets, isPartial, isResumed }: Origins = NO_ORIGINS,
    lineage: readonly LabelledFact[],
    policy: CompiledPolicy,
  ) {
    const untrusted = fingerprintSets.filter(isUntrustedText);
    const isStillTrusted = ({ pool, tool, route, entryDigest }: FingerprintSet) =>
      pool === "trusted" &&
      policy.forTool(tool, route).selectors.trustedFields.some((field) => field.entryDigest === entryDigest);
    const isFingerprinted = ({ fact, scope }: LabelledFact) =>
      scope === "session" &&
      fact.awaitedScan === null &&
      !fact.lacksFingerprints &&
      !hasOutputNotMarkedUntrusted(fact) &&
      untrusted.some(({ tool }) => tool === fact.tool);
    this.#traced = traced;
    this.#isResumed = isResumed === true;
    this.#pools = {
      prompt: fingerprintSets.filter(({ pool }) => pool === "prompt"),
      trusted: fingerprintSets.filter(isStillTrusted),
      untrusted,
    };
    this.#hasAllUntrustedText =
      !isPartial && lineage.every((fact) => !fact.labels.isUntrusted || isFingerprinted(fact));
  }

  /** The arguments with a value that may meet the condition. */
  mayMeet(condition: Condition): ArgumentOrigin[] {
    return this.#find(condition, (trace) => !mustMeet(trace, condition, false));
  }

  /** The arguments with a value that may fail the condition. */
  mayFail(condition: Condition): ArgumentOrigin[] {
    return this.#find(condition, (trace) => !mustMeet(trace, condition, true));
  }

  mustHold(condition: Condition): boolean {
    return this.mayFail(condition).length === 0 && this.#find(condition, () => true).length > 0;
  }

  #find(condition: Condition, isSought: (trace: Trace) => boolean): ArgumentOrigin[] {
    const found: ArgumentOrigin[] = [];
    for (const { id, path } of valuePathsOf(condition)) {
      const trace = this.#tracesOf(id).find(isSought);
      if (trace) found.push({ param: path, origin: certainOrigin(trace) });
    }
    return found;
  }

  #tracesOf(selector: string): readonly Trace[] {
    const argument = this.#traced.find((each) => each.selector === selector);
    if (!argument || argument.isUnreadable) return [UNTRACEABLE];
    const traces = this.#traces.get(selector) ?? argument.values.map((value) => this.#trace(value));
    this.#traces.set(selector, traces);
    return traces;
  }

  #trace({ fingerprints, isInTrustedDomain }: TracedArgument["values"][number]): Trace {
    const isIn = (pool: readonly FingerprintSet[]) =>
      fingerprints.every((fingerprint) => pool.some((set) => hasFingerprint(set.fingerprints, fingerprint)));
    // In a resumed session, a value that is not found may have been in a prompt or a trusted field that has expired.
    const isPrompted = possibilities(isIn(this.#pools.prompt), this.#isResumed);
    const isTrusted = possibilities(isInTrustedDomain || isIn(this.#pools.trusted), this.#isResumed);
    return isPrompted.flatMap((prompted) =>
      isTrusted.flatMap((trusted): Trace => {
        if (prompted) return [trusted ? ["prompt", "trusted"] : ["prompt"]];
        if (trusted) return [["trusted"]];
        const isUntrusted = possibilities(isIn(this.#pools.untrusted), !this.#hasAllUntrustedText);
        return isUntrusted.map((untrusted) => [untrusted ? "untrusted" : "nowhere"]);
      }),
    );
  }
}

/** Whether a value is in some text, or both answers if it was not found and part of that text is missing. */
function possibilities(isFound: boolean, isTextMissing: boolean): boolean[] {
  return !isFound && isTextMissing ? [true, false] : [isFound];
}

function certainOrigin(trace: Trace): Origin | null {
  return trace[0]?.find((origin) => trace.every((origins) => origins.includes(origin))) ?? null;
}

/** Whether it is sure that the value meets the condition or, with `meets` false, that it does not. */
function mustMeet(trace: Trace, { from, not_from }: Condition, meets: boolean): boolean {
  const isListed = (origin: Origin) => (from ?? not_from ?? []).includes(origin);
  const asksIfListed = (from !== undefined) === meets;
  return trace.every((origins) => origins.some(isListed) === asksIfListed);
}
