/** The building blocks of the policy's schema: zod types with size limits and error messages that people can act on. */

import { isRecord } from "@headgate/common/json";
import { z } from "zod";
import { POLICY_LIMITS } from "./limits.ts";
import { describeValue, didYouMean, likelyMeaning } from "./wording.ts";

function expecting(expected: string) {
  return {
    error: ({ input }: { input?: unknown }) =>
      input === undefined ? "required" : `must be ${expected} (got ${describeValue(input)})`,
  };
}

export const flag = z.boolean(expecting("true or false"));

export const scalar = z.union([z.string(), z.number(), z.boolean()], expecting("a string, a number, true or false"));

export const anyText = z.string(expecting("a string"));

export function text(charsMax: number, base = anyText) {
  return base.max(charsMax, { error: `longer than ${charsMax} characters`, abort: true });
}

export function word(charsMax: number) {
  return text(charsMax, anyText.trim()).min(1, "must not be empty");
}

export function wholeNumber(min: number, max: number) {
  const range = { ...expecting(`between ${min} and ${max}`), abort: true };
  return z.number(expecting("a whole number")).min(min, range).max(max, range).int(expecting("a whole number"));
}

export function oneOf<const Names extends readonly [string, ...string[]]>(names: Names) {
  const allowed = names.join(", ");
  return z.enum(names, {
    error({ input }) {
      if (input === undefined) return `required (one of ${allowed})`;
      const parts = typeof input === "string" ? input.split(/[\s,;|-]+/).filter(Boolean) : [];
      const isList = parts.length > 1 && parts.every((part) => names.includes(part));
      const advice = isList ? likelyMeaning(parts) : didYouMean(input, names);
      return `must be one of ${allowed} (got ${describeValue(input)})${advice}`;
    },
  });
}

/** Limits a field's issues. Zod passes them to the parent as call arguments, and 100,000 would overflow the stack. */
const limitIssues = z.superRefine((_value, context) => void context.issues.splice(POLICY_LIMITS.findingsMax + 1), {
  when: () => true,
});

/** A list. If it is too long, it is refused without validating its items. */
export function sequence<Item extends z.ZodType>(item: Item, entriesMax: number, entries: string) {
  return z.preprocess(
    (value, context) => {
      if (Array.isArray(value) && value.length > entriesMax) context.addIssue(`more than ${entriesMax} ${entries}`);
      return value;
    },
    z.array(item, expecting("a list")).check(limitIssues).meta({ maxItems: entriesMax }),
  );
}

/** A list without repeats. A single string is accepted as a list of one. */
export function listOf<Item extends z.ZodType>(item: Item) {
  const list = sequence(item, POLICY_LIMITS.listEntriesMax, "entries");
  return z
    .preprocess((value) => (typeof value === "string" ? [value] : value), list)
    .transform((items) => [...new Set(items)])
    .meta({ acceptsLoneItem: true });
}

/** A list of sections. A single section is accepted as a list of one. */
export function oneOrMore<Item extends z.ZodType>(item: Item, entriesMax: number, entries: string) {
  return z
    .preprocess((value) => (isRecord(value) ? [value] : value), sequence(item, entriesMax, entries))
    .meta({ acceptsLoneItem: true });
}

export function trimmed<Item extends z.ZodType>(item: Item) {
  return z.preprocess((value) => (typeof value === "string" ? value.trim() : value), item);
}

/** Named entries, such as apps. The cross-field checks validate the names, so that a bad name hides no other error. */
export function dictionary<Entry extends z.ZodType>(entry: Entry, entriesMax: number, entries: string) {
  return z.preprocess(
    (value, context) => {
      if (isRecord(value) && Object.keys(value).length > entriesMax) {
        context.addIssue(`more than ${entriesMax} ${entries}`);
      }
      return value;
    },
    z.record(z.string(), entry, expecting("an object")).check(limitIssues).meta({ maxProperties: entriesMax }),
  );
}

function unknownField(key: string, names: readonly string[]): string {
  return `unknown field ${describeValue(key)} (allowed: ${names.join(", ")})${didYouMean(key, names)}`;
}

/** An object with only these fields, in which null means that a field is left out. */
export function section<Shape extends z.ZodRawShape>(shape: Shape) {
  const names = Object.keys(shape);
  return z.preprocess(
    (value, context) => {
      if (!isRecord(value)) return value;
      const unknown = Object.keys(value).filter((key) => !Object.hasOwn(shape, key));
      for (const key of unknown.slice(0, POLICY_LIMITS.findingsMax + 1)) {
        // This is the only kind of issue after which zod still checks the other fields.
        context.addIssue({ code: "unrecognized_keys", keys: [key], message: unknownField(key, names) });
      }
      return Object.fromEntries(names.filter((name) => value[name] != null).map((name) => [name, value[name]]));
    },
    z.strictObject(shape, expecting("an object")),
  );
}

/** A regex, which `problemOf` validates. */
export function pattern(problemOf: (pattern: string) => string | undefined) {
  return text(POLICY_LIMITS.textCharsMax).superRefine((source, context) => {
    const problem = problemOf(source);
    if (problem !== undefined) context.addIssue(problem);
  });
}

const domain = text(
  POLICY_LIMITS.domainCharsMax,
  anyText.overwrite((name) =>
    name
      .replace(/^[\s@.]+/, "")
      .trimEnd()
      .toLowerCase(),
  ),
).min(1, "must not be empty");
export const domains = listOf(domain).refine((list) => list.length > 0, "must be a non-empty list of domains");
