import type { Subject } from "../arguments/subject.ts";
import { testOf } from "./condition.ts";
import type { Condition, Exception, Guarded } from "./condition-schema.ts";
import { compileGlobs } from "./glob-index.ts";

/** An entry's conditions for one tool: all of `when` must hold, and all of no one of `unless`. */
export type Guard = { readonly when: readonly Condition[]; readonly unless: readonly Lift[] };

/** An exception that is in scope. */
export type Lift = Pick<Exception, "agents" | "exposure"> & { readonly when: readonly Condition[] };

/** A tool, and the apps that it belongs to. */
export type Member = { readonly tool: string; readonly apps: readonly string[] };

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

export function guardOf(entry: Guarded, { tool, apps }: Member): Guard {
  const inScope = (entry.unless ?? []).filter(
    (exception) =>
      (!exception.tools?.length || compileGlobs(exception.tools)(tool)) &&
      (!exception.apps?.length || exception.apps.some((app) => apps.includes(app))),
  );
  return {
    when: conditionsOf(entry),
    unless: inScope.map((each) => ({ agents: each.agents, exposure: each.exposure, when: conditionsOf(each) })),
  };
}

export function mayHold(conditions: readonly Condition[], subject: Subject): boolean {
  return conditions.every((condition) => isOnOrigin(condition) || testOf(condition).may(subject));
}

export function mustHold(conditions: readonly Condition[], subject: Subject): boolean {
  return conditions.every((condition) => isOnOrigin(condition) || testOf(condition).must(subject));
}

/** For an exposure rule or a resource, whose conditions need no state. */
export function hits({ when, unless }: Guard, subject: Subject): boolean {
  return mayHold(when, subject) && !unless.some((lift) => mustHold(lift.when, subject));
}

/** The same, made once for a guard that is tried on every call. */
export function compileHits(guard: Guard): (subject: Subject) => boolean {
  const [only, second] = guard.when;
  return only && !second && guard.unless.length === 0 ? testOf(only).may : (subject) => hits(guard, subject);
}
