/** Compiles one condition into a test of a call. */

import type { Argument } from "../arguments/argument.ts";
import { type Readable, type Selector, selectorOf } from "../arguments/subject.ts";
import { oncePer } from "../once.ts";
import { valuesIn } from "../provenance/values.ts";
import type { Condition } from "./condition-schema.ts";
import { findOperator } from "./operators.ts";

/**
 * A compiled condition. Uncertainty counts against the call, so `when`, which raises a risk, asks whether the condition
 * may hold, and `unless`, which removes one, asks whether it must.
 */
export type Test = { may(subject: Readable): boolean; must(subject: Readable): boolean };

type Check = (argument: Argument) => boolean;

/** Compiles any condition but one on origins, which only the session's state can decide. */
export function compileCondition(condition: Condition): Test {
  const paths = selectorsOf(condition);
  if (condition.missing !== undefined) return compilePresence(paths, condition.missing);
  const found = findOperator(condition);
  if (!found) throw new Error(`the condition on '${condition.param}' has no operator: validate the policy first`);
  const { isMet, isFailed, isOnHosts = false } = found.operator.compile(found.operand);
  const mayFail: Check = (argument) => isFailed(argument) || (isOnHosts && !hasOnlyHosts(argument));
  const hasValue: Check = (argument) =>
    !argument.mayBeMissing && (isOnHosts ? argument.destinations.hosts.size : argument.leaves.length) > 0;
  function some(subject: Readable, check: Check): boolean {
    for (const path of paths) {
      const argument = subject.read(path);
      if (argument.isUnreadable || check(argument)) return true;
    }
    return false;
  }
  return {
    may: (subject) => some(subject, isMet),
    must: (subject) => !some(subject, mayFail) && some(subject, hasValue),
  };
}

/** Parses the paths in a condition's `param` or `result`. */
export function selectorsOf({ param = [], result, as }: Pick<Condition, "param" | "result" | "as">): Selector[] {
  return (result ?? (typeof param === "string" ? [param] : param)).map((path) =>
    selectorOf(result ? "result" : "param", path, as),
  );
}

function compilePresence(paths: readonly Selector[], isMissing: boolean): Test {
  const mayBeGiven = (subject: Readable) =>
    paths.some((path) => subject.read(path).isUnreadable || subject.read(path).isPresent);
  const mayBeMissing = (subject: Readable) =>
    paths.every((path) => {
      const { isUnreadable, mayBeMissing, isOnlyInLists } = subject.read(path);
      return isUnreadable || mayBeMissing || isOnlyInLists;
    });
  const [may, mayNot] = isMissing ? [mayBeMissing, mayBeGiven] : [mayBeGiven, mayBeMissing];
  return { may, must: (subject) => !mayNot(subject) };
}

/**
 * Whether every value leads to a host. Beside an address, a bare name such as `everyone` leads to no domain, and so not
 * to a listed one. The result lasts for one call, so that many exceptions do not each parse a long list again.
 */
const hasOnlyHosts = oncePer((argument: Argument) =>
  argument.texts.every((text) => valuesIn(text, "addresses").every(({ host }) => host !== undefined)),
);
