import { RE2JS } from "re2js";
import type { Argument } from "../arguments/argument.ts";
import { type CallArguments, parseParam } from "../arguments/call-arguments.ts";
import { compileDomainList } from "../arguments/host.ts";
import type { Scalar } from "../arguments/json.ts";
import { keyOfListed, keysOfValue } from "../arguments/loose-equality.ts";
import type { ExposureRule } from "./schema.ts";

export type Condition = (call: CallArguments) => boolean;

type Test = (argument: Argument) => boolean;

function isIn(values: readonly Scalar[]): Test {
  const listed = values.map(keyOfListed);
  return (argument) => listed.some((key) => argument.possibleKeys.has(key));
}

function isNotIn(values: readonly Scalar[]): Test {
  const listed = new Set(values.map(keyOfListed));
  return (argument) => argument.leaves.some((leaf) => !keysOfValue(leaf).some((key) => listed.has(key)));
}

/** Booleans are spelled as in Python, for which Shield's patterns were written. */
function textOf(leaf: Scalar): string {
  if (typeof leaf === "boolean") return leaf ? "True" : "False";
  return String(leaf);
}

function matches(pattern: string): Test {
  const regex = RE2JS.compile(pattern);
  // Python's `$` also matches before a final line break, and RE2's does not.
  const isFoundIn = (text: string) =>
    regex.test(text) || (text.endsWith("\n") && pattern.includes("$") && regex.test(text.slice(0, -1)));
  return (argument) => argument.possibleLeaves.some((leaf) => isFoundIn(textOf(leaf)));
}

function doesNotMatch(pattern: string): Test {
  const regex = RE2JS.compile(pattern);
  return (argument) => argument.leaves.some((leaf) => !regex.test(textOf(leaf)));
}

function hasDomainIn(domains: readonly string[]): Test {
  const isListed = compileDomainList(domains);
  return ({ destinations: { unreadable, hosts, unlikelyHosts } }) =>
    unreadable || [...hosts].some(isListed) || [...unlikelyHosts].some(isListed);
}

function hasDomainNotIn(domains: readonly string[]): Test {
  const isListed = compileDomainList(domains);
  return ({ destinations: { unreadable, hosts } }) => unreadable || ![...hosts].every(isListed);
}

function compileOperator(rule: ExposureRule): Test {
  if (rule.equals !== undefined) return isIn([rule.equals]);
  if (rule.not_equals !== undefined) return isNotIn([rule.not_equals]);
  if (rule.in !== undefined) return isIn(rule.in);
  if (rule.not_in !== undefined) return isNotIn(rule.not_in);
  if (rule.matches !== undefined) return matches(rule.matches);
  if (rule.not_matches !== undefined) return doesNotMatch(rule.not_matches);
  if (rule.domain_in !== undefined) return hasDomainIn(rule.domain_in);
  if (rule.domain_not_in !== undefined) return hasDomainNotIn(rule.domain_not_in);
  if (rule.missing !== undefined) return (argument) => (rule.missing ? argument.mayBeMissing : argument.isPresent);
  throw new Error(`the exposure rule on '${rule.param}' has no operator: validate a policy before compiling it`);
}

export function compileCondition(rule: ExposureRule): Condition {
  const param = parseParam(rule.param);
  const test = compileOperator(rule);
  return (call) => test(call.read(param));
}
