import { RE2JS } from "re2js";
import type { Argument } from "../arguments/argument.ts";
import { compileDomainList } from "../arguments/host.ts";
import type { Scalar } from "../arguments/json.ts";
import { keyOfListed } from "../arguments/loose-equality.ts";
import { type Readable, type Selector, selectorOf } from "../arguments/subject.ts";
import { oncePer } from "../once.ts";
import { valuesIn } from "../provenance/values.ts";
import type { Condition } from "./condition-schema.ts";

/** Doubt counts against the call. So what raises a risk asks whether a condition may hold, and what lifts one, if it must. */
export type Test = { may(subject: Readable): boolean; must(subject: Readable): boolean };

type Check = (argument: Argument) => boolean;

/** Whether some value meets an operator, and whether some value fails it. */
type Operator = { readonly isMet: Check; readonly isFailed: Check };

function negated({ isMet, isFailed }: Operator): Operator {
  return { isMet: isFailed, isFailed: isMet };
}

function overlap(first: ReadonlySet<string>, second: ReadonlySet<string>): boolean {
  if (first.size > second.size) return overlap(second, first);
  for (const key of first) if (second.has(key)) return true;
  return false;
}

function isIn(values: readonly Scalar[]): Operator {
  const listed = new Set(values.map(keyOfListed));
  return {
    isMet: (argument) => overlap(listed, argument.possibleKeys) || argument.hasTooManyLayers,
    isFailed: (argument) => argument.keysByLeaf.some((keys) => !keys.some((key) => listed.has(key))),
  };
}

/** Booleans are spelled as in Python, for which Shield's patterns were written. */
function textOf(leaf: Scalar): string {
  if (typeof leaf === "boolean") return leaf ? "True" : "False";
  return String(leaf);
}

function matches(pattern: string): Operator {
  const regex = RE2JS.compile(pattern);
  // Python's `$` also matches before a final line break, and RE2's does not.
  const isFoundIn = (text: string) =>
    regex.test(text) || (text.endsWith("\n") && pattern.includes("$") && regex.test(text.slice(0, -1)));
  return {
    isMet: (argument) => argument.possibleLeaves.some((leaf) => isFoundIn(textOf(leaf))) || argument.hasTooManyLayers,
    isFailed: (argument) => argument.leaves.some((leaf) => !regex.test(textOf(leaf))),
  };
}

function hasDomainIn(domains: readonly string[]): Operator {
  const isListed = compileDomainList(domains);
  return {
    isMet: ({ destinations: { unreadable, hosts, unlikelyHosts } }) =>
      unreadable || [...hosts].some(isListed) || [...unlikelyHosts].some(isListed),
    isFailed: ({ destinations: { unreadable, hosts } }) => unreadable || ![...hosts].every(isListed),
  };
}

function operatorOf(condition: Condition): Operator {
  if (condition.equals !== undefined) return isIn([condition.equals]);
  if (condition.not_equals !== undefined) return negated(isIn([condition.not_equals]));
  if (condition.in !== undefined) return isIn(condition.in);
  if (condition.not_in !== undefined) return negated(isIn(condition.not_in));
  if (condition.matches !== undefined) return matches(condition.matches);
  if (condition.not_matches !== undefined) return negated(matches(condition.not_matches));
  if (condition.domain_in !== undefined) return hasDomainIn(condition.domain_in);
  if (condition.domain_not_in !== undefined) return negated(hasDomainIn(condition.domain_not_in));
  throw new Error(`the condition on '${condition.param}' has no operator: validate a policy before compiling it`);
}

export const selectorsOf = oncePer(
  ({ param = [], result, as }: Pick<Condition, "param" | "result" | "as">): readonly Selector[] => {
    if (typeof param === "string") return [selectorOf(as ? "param" : "literal param", param, as)].map(interned);
    return (result ?? param).map((path) => interned(selectorOf(result ? "result" : "param", path, as)));
  },
);

/** V8 keeps one copy of a property's name. A Subject then finds an id by its address, without comparing the text. */
function interned(selector: Selector): Selector {
  const [id = selector.id] = Object.keys({ [selector.id]: true });
  return { ...selector, id };
}

function presenceTest(selectors: readonly Selector[], isMissing: boolean): Test {
  const mayBeGiven = (subject: Readable) =>
    selectors.some((each) => subject.read(each).isUnreadable || subject.read(each).isPresent);
  const mayBeMissing = (subject: Readable) =>
    selectors.every((each) => subject.read(each).isUnreadable || subject.read(each).mayBeMissing);
  const [may, mayNot] = isMissing ? [mayBeMissing, mayBeGiven] : [mayBeGiven, mayBeMissing];
  return { may, must: (subject) => !mayNot(subject) };
}

const allHosts = new WeakMap<Argument, boolean>();

/** Beside an address, a bare name such as `everyone` leads to no domain, and so not to a listed one. */
function isAllHosts(argument: Argument): boolean {
  const isAll =
    allHosts.get(argument) ??
    argument.texts.every((text) => valuesIn(text, "addresses").every(({ host }) => host !== undefined));
  allHosts.set(argument, isAll);
  return isAll;
}

function compile(condition: Condition): Test {
  const selectors = selectorsOf(condition);
  if (condition.missing !== undefined) return presenceTest(selectors, condition.missing);
  const { isMet, isFailed } = operatorOf(condition);
  const isOnDomains = (condition.domain_in ?? condition.domain_not_in) !== undefined;
  const isDoubtful: Check = (argument) => isFailed(argument) || (isOnDomains && !isAllHosts(argument));
  const hasValue: Check = (argument) =>
    !argument.mayBeMissing && (isOnDomains ? argument.destinations.hosts.size : argument.leaves.length) > 0;
  function some(subject: Readable, check: Check): boolean {
    for (const selector of selectors) {
      const argument = subject.read(selector);
      if (argument.isUnreadable || check(argument)) return true;
    }
    return false;
  }
  return {
    may: (subject) => some(subject, isMet),
    must: (subject) => !some(subject, isDoubtful) && some(subject, hasValue),
  };
}

/** Not for a condition on origins, which only the session's state can settle. */
export const testOf = oncePer(compile);
