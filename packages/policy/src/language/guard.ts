import type { Argument } from "../arguments/argument.ts";
import type { Readable, Selector, Subject } from "../arguments/subject.ts";
import { oncePer } from "../once.ts";
import { selectorsOf, type Test, testOf } from "./condition.ts";
import type { Condition, Exception, Guarded } from "./condition-schema.ts";
import { matchesAny } from "./glob-index.ts";
import type { Identity } from "./identity.ts";

/** An entry's conditions for one tool: all of `when` must hold, and all of no one of `unless`. */
export type Guard = { readonly when: readonly Condition[]; readonly unless: readonly Lift[] };

/** An exception that is in scope. */
export type Lift = Pick<Exception, "agents" | "exposure"> & { readonly when: readonly Condition[] };

export function conditionsOf(entry: Guarded): Condition[] {
  return [...((entry.param ?? entry.result) ? [entry] : []), ...(entry.when ?? [])];
}

/** With those of its exceptions. */
export function allConditionsOf(entry: Guarded): Condition[] {
  return [entry, ...(entry.unless ?? [])].flatMap(conditionsOf);
}

export function isGuarded({ when, unless }: Pick<Guarded, "when" | "unless">): boolean {
  return Boolean(when?.length || unless?.length);
}

export function isOnOrigin({ from, not_from }: Condition): boolean {
  return (from ?? not_from) !== undefined;
}

/** Conditions that must all hold, sorted once into those that a call settles and those that need its session. */
class Conjunction {
  readonly #all: readonly Condition[];
  readonly onOrigins: readonly Condition[];
  /** The values whose origin is asked about. */
  readonly traced: readonly Selector[];
  #tests: readonly Test[] | undefined;

  constructor(all: readonly Condition[]) {
    this.#all = all;
    this.onOrigins = all.filter(isOnOrigin);
    this.traced = this.onOrigins.flatMap(selectorsOf);
  }

  mayHold(subject: Readable): boolean {
    for (const { may } of this.#compiled) if (!may(subject)) return false;
    return true;
  }

  mustHold(subject: Readable): boolean {
    for (const { must } of this.#compiled) if (!must(subject)) return false;
    // The session settles where a value came from, but only a value that every server would find can meet a condition.
    const isFound = (argument: Argument) => argument.isUnreadable || !argument.mayBeMissing;
    return this.onOrigins.every((condition) => selectorsOf(condition).some((each) => isFound(subject.read(each))));
  }

  /** A decider seldom tests any, and so need not compile their patterns. */
  get #compiled(): readonly Test[] {
    this.#tests ??= this.#all.filter((condition) => !isOnOrigin(condition)).map(testOf);
    return this.#tests;
  }
}

/** Apart from a guard, which stays plain data: a recorder is sent guards as JSON. */
export const conjunctionOf = oncePer((conditions: readonly Condition[]) => new Conjunction(conditions));

/** Every tool that an entry concerns gets the same list, and so the same conjunction. */
const sharedConditionsOf = oncePer(conditionsOf);
const liftOf = oncePer(
  (exception: Exception): Lift => ({
    agents: exception.agents,
    exposure: exception.exposure,
    when: sharedConditionsOf(exception),
  }),
);

export function guardOf(entry: Guarded, { certain: { name, apps } }: Identity): Guard {
  const inScope = (entry.unless ?? []).filter(
    (exception) =>
      (!exception.tools?.length || matchesAny(exception.tools, name)) &&
      (!exception.apps?.length || exception.apps.some((app) => apps.includes(app))),
  );
  return { when: sharedConditionsOf(entry), unless: inScope.map(liftOf) };
}

/** For an exposure rule or a resource, whose conditions need no state. */
export function hits({ when, unless }: Guard, subject: Readable): boolean {
  return conjunctionOf(when).mayHold(subject) && !unless.some((lift) => conjunctionOf(lift.when).mustHold(subject));
}

/**
 * How a `resources` entry meets a call. It is `doubted` if it hits only because a shell command could not be read in
 * full. It then counts against that one call, and leaves no lasting label.
 */
export function matchResource(guard: Guard, subject: Subject): "hit" | "doubted" | "missed" {
  if (!hits(guard, subject)) return "missed";
  return hits(guard, subject.withoutShellDoubt()) ? "hit" : "doubted";
}
