/** The schemas of conditions, and of the `when` and `unless` fields that contain them. */

import { VALUE_ORIGINS } from "@headgate/schemas";
import type { z } from "zod";
import { EXTRACTOR_NAMES } from "../arguments/extractor-names.ts";
import { anyText, flag, listOf, oneOf, oneOrMore, section, text, trimmed, word } from "./fields.ts";
import { EXPOSURES } from "./levels.ts";
import { POLICY_LIMITS as LIMITS } from "./limits.ts";
import { operatorFields } from "./operators.ts";

/** The operators that need only the call. `missing` is apart, since it tests a path and not the values there. */
export const operators = { ...operatorFields, missing: flag.optional() };
export const OPERATOR_NAMES = Object.keys(operators);

const PATH_FORM = "must be keys with dots between, such as items.*.id, where * is any item and ** any depth";
const path = word(LIMITS.paramCharsMax).refine(
  (steps) =>
    steps.split(".").every((step) => /^(\*\*?|[^*[\]]+)$/.test(step)) &&
    steps.split("**").length <= 2 &&
    !steps.startsWith("$."),
  PATH_FORM,
);
export const paths = listOf(path).refine((list) => list.length > 0, "must not be empty");
export const extractor = oneOf(EXTRACTOR_NAMES).optional();
export const prose = text(LIMITS.textCharsMax).optional();
export const toolGlobs = listOf(word(LIMITS.globCharsMax));
export const appList = listOf(anyText.trim());

const origins = listOf(trimmed(oneOf(VALUE_ORIGINS))).refine((list) => list.length > 0, "must not be empty");

const onArguments = { param: paths.optional(), as: extractor, ...operators };
/** A resource may also test the output. */
export const onOutputs = { result: paths.optional(), ...onArguments };
/** A rule may also ask where a value came from. */
const onOrigins = { ...onArguments, from: origins.optional(), not_from: origins.optional() };

const scope = { description: prose, tools: toolGlobs.optional(), apps: appList.optional() };
const callers = {
  agents: listOf(word(LIMITS.globCharsMax)).optional(),
  exposure: listOf(trimmed(oneOf(EXPOSURES))).optional(),
};

function conditions<Shape extends z.ZodRawShape>(shape: Shape) {
  return oneOrMore(section(shape), LIMITS.whenMax, "conditions").optional();
}

function guard<Shape extends z.ZodRawShape, More extends z.ZodRawShape>(shape: Shape, more: More) {
  const exception = section({ ...scope, ...more, ...shape, when: conditions(shape) });
  return { when: conditions(shape), unless: oneOrMore(exception, LIMITS.unlessMax, "exceptions").optional() };
}

export const argumentGuard = guard(onArguments, {});
export const resourceGuard = guard(onOutputs, {});
export const ruleGuard = guard(onOrigins, callers);

type Fields<Shape extends z.ZodRawShape> = z.output<z.ZodObject<Shape>>;

/**
 * A condition of any kind. Only an exposure rule's own `param` can be a string, since Shield's API returns it as one.
 */
export type Condition = Omit<Fields<typeof onOutputs & typeof onOrigins>, "param"> & {
  readonly param?: string | readonly string[] | undefined;
};
export type Exception = Condition &
  Fields<typeof scope & typeof callers> & { readonly when?: readonly Condition[] | undefined };

/** An entry that may have a condition of its own, more under `when`, and exceptions. */
export type ConditionalEntry = Condition & {
  readonly when?: readonly Condition[] | undefined;
  readonly unless?: readonly Exception[] | undefined;
};
