/** Compiles one condition into a test of a call. */

import type { Argument } from "../arguments/argument.ts";
import { parseValuePath, type ValuePath, type ValueReader } from "../arguments/call-reader.ts";
import { memoize } from "../memoize.ts";
import { valuesIn } from "../provenance/values.ts";
import type { Condition } from "./condition-schema.ts";
import { findOperator } from "./operators.ts";

/**
 * A compiled condition. Uncertainty counts against the call, so `when`, which raises a risk, asks whether the condition
 * may hold, and `unless`, which removes one, asks whether it must.
 */
export type Test = { may(reader: ValueReader): boolean; must(reader: ValueReader): boolean };

type Check = (argument: Argument) => boolean;

/** Compiles any condition but one on origins, which only the session's state can decide. */
export function compileCondition(condition: Condition): Test {
  const paths = valuePathsOf(condition);
  if (condition.missing !== undefined) return compilePresence(paths, condition.missing);
  const found = findOperator(condition);
  if (!found) throw new Error(`the condition on '${condition.param}' has no operator: validate the policy first`);
  const { isMet, isFailed, isOnHosts = false } = found.operator.compile(found.operand);
  const mayFail: Check = (argument) => isFailed(argument) || (isOnHosts && !hasOnlyHosts(argument));
  const hasValue: Check = (argument) =>
    !argument.mayBeMissing && (isOnHosts ? argument.destinations.hosts.size : argument.leaves.length) > 0;
  function some(reader: ValueReader, check: Check): boolean {
    for (const path of paths) {
      const argument = reader.read(path);
      if (argument.isUnreadable || check(argument)) return true;
    }
    return false;
  }
  return {
    may: (reader) => some(reader, isMet),
    must: (reader) => !some(reader, mayFail) && some(reader, hasValue),
  };
}

/** Parses the paths in a condition's `param` or `result`. */
export function valuePathsOf({ param = [], result, as }: Pick<Condition, "param" | "result" | "as">): ValuePath[] {
  return (result ?? (typeof param === "string" ? [param] : param)).map((path) =>
    parseValuePath(result ? "result" : "param", path, as),
  );
}

function compilePresence(paths: readonly ValuePath[], isMissing: boolean): Test {
  const mayBeGiven = (reader: ValueReader) =>
    paths.some((path) => reader.read(path).isUnreadable || reader.read(path).isPresent);
  const mayBeMissing = (reader: ValueReader) =>
    paths.every((path) => {
      const { isUnreadable, mayBeMissing, isOnlyInLists } = reader.read(path);
      return isUnreadable || mayBeMissing || isOnlyInLists;
    });
  const [may, mayNot] = isMissing ? [mayBeMissing, mayBeGiven] : [mayBeGiven, mayBeMissing];
  return { may, must: (reader) => !mayNot(reader) };
}

/**
 * Whether every value leads to a host. Beside an address, a bare name such as `everyone` leads to no domain, and so not
 * to a listed one. The result lasts for one call, so that many exceptions do not each parse a long list again.
 */
const hasOnlyHosts = memoize((argument: Argument) =>
  argument.texts.every((text) => valuesIn(text, "addresses").every(({ host }) => host !== undefined)),
);
