/** Guards: the `when` and `unless` of a rule, an exposure rule or a resource, narrowed to one tool. */

import type { Argument } from "../arguments/argument.ts";
import type { CallReader, ValuePath, ValueReader } from "../arguments/call-reader.ts";
import { memoize } from "../memoize.ts";
import { compileCondition, type Test, valuePathsOf } from "./condition.ts";
import type { Condition, ConditionalEntry, Exception } from "./condition-schema.ts";
import { matchesAny } from "./glob-index.ts";
import type { Identity } from "./identity.ts";

/**
 * A guard matches if all the conditions in `when` hold, and no exception in `unless` has all of its conditions hold.
 */
export type Guard = { readonly when: readonly Condition[]; readonly unless: readonly GuardException[] };

/** An `unless` entry whose `tools` and `apps` include the tool. */
export type GuardException = Pick<Exception, "agents" | "exposure"> & { readonly when: readonly Condition[] };

/** Lists an entry's own condition, if it has one, and those under its `when`. */
function conditionsOf(entry: ConditionalEntry): Condition[] {
  return [...((entry.param ?? entry.result) ? [entry] : []), ...(entry.when ?? [])];
}

/** Lists the conditions of an entry and of its exceptions. */
export function allConditionsOf(entry: ConditionalEntry): Condition[] {
  return [entry, ...(entry.unless ?? [])].flatMap(conditionsOf);
}

/** Whether an entry has a `when` or an `unless`. */
export function isGuarded({ when, unless }: Pick<ConditionalEntry, "when" | "unless">): boolean {
  return Boolean(when?.length || unless?.length);
}

/** Whether a condition tests where a value came from, which only the session's state can tell. */
export function isOnOrigin({ from, not_from }: Condition): boolean {
  return (from ?? not_from) !== undefined;
}

/** Conditions that must all hold, divided into those that the call alone decides and those that need its session. */
class Conjunction {
  readonly #all: readonly Condition[];
  readonly onOrigins: readonly Condition[];
  /** The paths of the values whose origin is tested. */
  readonly traced: readonly ValuePath[];
  #tests: readonly Test[] | undefined;

  constructor(all: readonly Condition[]) {
    this.#all = all;
    this.onOrigins = all.filter(isOnOrigin);
    this.traced = this.onOrigins.flatMap(valuePathsOf);
  }

  mayHold(reader: ValueReader): boolean {
    for (const { may } of this.#compiled) if (!may(reader)) return false;
    return true;
  }

  mustHold(reader: ValueReader): boolean {
    for (const { must } of this.#compiled) if (!must(reader)) return false;
    // The engine tests origins later, but only a value that every server would find can meet such a condition.
    const isFound = (argument: Argument) => argument.isUnreadable || !argument.mayBeMissing;
    return this.onOrigins.every((condition) => valuePathsOf(condition).some((each) => isFound(reader.read(each))));
  }

  /** The tests are compiled on first use, since a decider seldom runs any and so need not compile their regexes. */
  get #compiled(): readonly Test[] {
    this.#tests ??= this.#all.filter((condition) => !isOnOrigin(condition)).map(compileCondition);
    return this.#tests;
  }
}

/**
 * Compiles a list of conditions, once. The result is not part of the guard, which must be sent to recorders as JSON.
 */
export const conjunctionOf = memoize((conditions: readonly Condition[]) => new Conjunction(conditions));

/** All the tools that an entry concerns share one list, so that its regexes are compiled only once. */
const sharedConditionsOf = memoize(conditionsOf);

/** Builds an entry's guard for one tool. A guess at the tool's name never brings an exception into scope. */
export function guardOf(entry: ConditionalEntry, { certain: { name, apps } }: Identity): Guard {
  const inScope = (entry.unless ?? []).filter(
    (exception) =>
      (!exception.tools?.length || matchesAny(exception.tools, name)) &&
      (!exception.apps?.length || exception.apps.some((app) => apps.includes(app))),
  );
  const unless = inScope.map((each) => ({
    agents: each.agents,
    exposure: each.exposure,
    when: sharedConditionsOf(each),
  }));
  return { when: sharedConditionsOf(entry), unless };
}

/** Whether a call may match the guard of an exposure rule or a resource, whose conditions need no session. */
export function matchesGuard({ when, unless }: Guard, reader: ValueReader): boolean {
  return (
    conjunctionOf(when).mayHold(reader) && !unless.some((exception) => conjunctionOf(exception.when).mustHold(reader))
  );
}

/**
 * Tests a `resources` entry on a call. The result is uncertain if the entry matches only because a shell command was
 * not fully understood. The entry then counts against that one call, and leaves no lasting label.
 */
export function matchResource(guard: Guard, reader: CallReader): "hit" | "uncertain" | "missed" {
  if (!matchesGuard(guard, reader)) return "missed";
  return matchesGuard(guard, reader.withoutShellUncertainty()) ? "hit" : "uncertain";
}
