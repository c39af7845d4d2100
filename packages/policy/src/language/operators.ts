/**
 * The operators that compare a condition's values, such as `equals` and `domain_in`. To add one, add an entry to
 * `operatorFields`. The schema, the editor's help, the test and the advice come from that entry. CONTRIBUTING.md has the other steps.
 */

import { RE2JS } from "re2js";
import type { z } from "zod";
import type { Argument } from "../arguments/argument.ts";
import { compileDomainList } from "../arguments/host.ts";
import type { Scalar } from "../arguments/json.ts";
import { keyOfListed } from "../arguments/loose-equality.ts";
import { domains, pattern, scalar, sequence } from "./fields.ts";
import { POLICY_LIMITS } from "./limits.ts";
import { regexProblem } from "./regex.ts";
import { joinFirst } from "./wording.ts";

/** An operator with its operand, compiled. If a value could be read either way, both tests must return true. */
type Matcher = {
  /** Whether some value may meet the operator. `when` asks this. */
  readonly isMet: (argument: Argument) => boolean;
  /** Whether some value may fail it. `unless` holds only if none does. */
  readonly isFailed: (argument: Argument) => boolean;
  /** True if it tests the hosts that the values lead to, and not the values themselves. */
  readonly isOnHosts?: boolean;
};

/** What an operator does with its operand, which is the value that a policy gives it. */
type Comparison<Operand> = {
  /** Decides which typos are looked for in the operand. */
  readonly operandKind: "value" | "values" | "regex" | "domains";
  compile(operand: Operand): Matcher;
  /** Describes the values that meet the operator and those that fail it, for advice to a model. */
  describe(operand: Operand): { readonly met: string; readonly failed: string };
};

/** A longer regex is not quoted in advice. */
const SHOWN_PATTERN_CHARS_MAX = 80;

const isOneOf: Comparison<readonly Scalar[]> = {
  operandKind: "values",
  compile(values) {
    const listed = new Set(values.map(keyOfListed));
    return {
      isMet: (argument) => overlap(listed, argument.possibleKeys) || argument.hasTooManyLayers,
      isFailed: (argument) => argument.comparisonKeys.some((keys) => !keys.some((key) => listed.has(key))),
    };
  },
  describe(values) {
    const quoted = values.map((value) => JSON.stringify(value));
    return { met: `only ${joinFirst(quoted, " or ")}`, failed: `not ${joinFirst(quoted, " or ")}` };
  },
};

const isEqual: Comparison<Scalar> = {
  operandKind: "value",
  compile: (value) => isOneOf.compile([value]),
  describe: (value) => isOneOf.describe([value]),
};

const matchesRegex: Comparison<string> = {
  operandKind: "regex",
  compile(source) {
    const regex = RE2JS.compile(source);
    // Python's `$` also matches before a final line break, and RE2's does not.
    const isFoundIn = (text: string) =>
      regex.test(text) || (text.endsWith("\n") && source.includes("$") && regex.test(text.slice(0, -1)));
    return {
      isMet: (argument) => argument.possibleLeaves.some((leaf) => isFoundIn(textOf(leaf))) || argument.hasTooManyLayers,
      isFailed: (argument) => argument.leaves.some((leaf) => !regex.test(textOf(leaf))),
    };
  },
  describe(source) {
    const shown = source.length <= SHOWN_PATTERN_CHARS_MAX ? `/${source}/` : "the policy's pattern";
    return { met: `only what matches ${shown}`, failed: `nothing that matches ${shown}` };
  },
};

const isInDomains: Comparison<readonly string[]> = {
  operandKind: "domains",
  compile(names) {
    const isListed = compileDomainList(names);
    return {
      isOnHosts: true,
      isMet: ({ destinations: { unreadable, hosts, unlikelyHosts } }) =>
        unreadable || [...hosts].some(isListed) || [...unlikelyHosts].some(isListed),
      isFailed: ({ destinations: { unreadable, hosts } }) => unreadable || ![...hosts].every(isListed),
    };
  },
  describe: (names) => ({ met: `only at ${joinFirst(names, " or ")}`, failed: `none at ${joinFirst(names, " or ")}` }),
};

const values = sequence(scalar, POLICY_LIMITS.listEntriesMax, "entries").refine(
  (list) => list.length > 0,
  "must be a non-empty list of values",
);
const regex = pattern(regexProblem).min(1, "must not be empty");

const definitions = new Map<z.ZodType, Comparison<unknown> & { readonly description: string }>();

/** The schema of each operator's field in a condition. */
export const operatorFields = {
  equals: define(scalar, isEqual, "A value equals this"),
  not_equals: define(scalar, negate(isEqual), "A value differs from this"),
  in: define(values, isOneOf, "A value equals one of these"),
  not_in: define(values, negate(isOneOf), "A value equals none of these"),
  matches: define(regex, matchesRegex, "This RE2 regex is found in a value"),
  not_matches: define(regex, negate(matchesRegex), "This RE2 regex is not found in a value"),
  domain_in: define(domains, isInDomains, "An address or URL leads to one of these domains"),
  domain_not_in: define(domains, negate(isInDomains), "An address or URL leads anywhere else"),
};

/** Each operator's name and behaviour. */
export const OPERATORS = Object.entries(operatorFields).flatMap(([name, field]) => {
  const definition = definitions.get(field);
  return definition ? { name, ...definition } : [];
});

/** Finds a condition's operator and operand. There is none if the condition has `missing`, `from` or `not_from`. */
export function findOperator(condition: Readonly<Record<string, unknown>>) {
  const operator = OPERATORS.find(({ name }) => condition[name] !== undefined);
  return operator && { operator, operand: condition[operator.name] };
}

/** Returns the operator's field, so that the type of a condition follows from the table, and notes its behaviour. */
function define<Schema extends z.ZodType>(
  operand: Schema,
  comparison: Comparison<z.output<Schema>>,
  description: string,
) {
  const field = operand.optional();
  definitions.set(field, { ...comparison, description });
  return field;
}

function negate<Operand>({ operandKind, compile, describe }: Comparison<Operand>): Comparison<Operand> {
  return {
    operandKind,
    compile(operand) {
      const matcher = compile(operand);
      return { ...matcher, isMet: matcher.isFailed, isFailed: matcher.isMet };
    },
    describe: (operand) => ({ met: describe(operand).failed, failed: describe(operand).met }),
  };
}

function overlap(first: ReadonlySet<string>, second: ReadonlySet<string>): boolean {
  if (first.size > second.size) return overlap(second, first);
  for (const key of first) if (second.has(key)) return true;
  return false;
}

/** Booleans are spelled as in Python, for which Shield's patterns were written. */
function textOf(leaf: Scalar): string {
  if (typeof leaf === "boolean") return leaf ? "True" : "False";
  return String(leaf);
}
