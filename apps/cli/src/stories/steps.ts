/** The schemas of a story's steps. */

import { isRecord } from "@headgate/common/json";
import { describeTypo, type JsonObject } from "@headgate/policy";
import { ANSWERS } from "@headgate/replay";
import { z } from "zod";

export const DEFAULT_SESSION = "main";
const WAIT_SECONDS_MAX = 366 * 86_400;
const UNIT_SECONDS: Readonly<Record<string, number>> = { s: 1, m: 60, h: 3600, d: 86_400 };
const DURATION = /^(\d+(?:\.\d+)?) ?(s|secs?|seconds?|m|mins?|minutes?|h|hours?|d|days?)$/;

/** An object with no fields but these. */
export function fields<Shape extends z.ZodRawShape>(shape: Shape) {
  const allowed = `allowed: ${Object.keys(shape).join(", ")}`;
  return z.strictObject(shape, { error: ({ code }) => (code === "unrecognized_keys" ? allowed : undefined) });
}

const name = z.string().min(1, "must not be empty");
const listedName = name.superRefine((text, context) => {
  const typo = describeTypo(text, "name");
  if (typo) context.addIssue(typo);
});
const names = z.preprocess((value) => (typeof value === "string" ? [value] : value), z.array(listedName));

const call = fields({
  call: name,
  // A schema that copied it would drop a key named `__proto__`.
  args: z.custom<JsonObject>(isRecord, "must be an object, such as { to: bob@example.com }").default({}),
  output: z.unknown().optional(),
  tags: names.optional(),
  use_sanitized_output: z.boolean().default(false),
  masked: z.unknown().optional(),
  expect: z.enum(ANSWERS).optional(),
  rule: names.default([]),
  session: name.default(DEFAULT_SESSION),
  agent: name.default("agent"),
  user: name.optional(),
  route: name.optional(),
  approvals: z.int().min(0, "must not be negative").default(0),
  denied: z.boolean().default(false),
  resource: z.string().optional(),
  reference_labels: names.default([]),
}).refine(({ rule, expect }) => rule.length === 0 || expect !== undefined, {
  path: ["rule"],
  error: "needs an expect beside it",
});

const wait = fields({
  wait: z.unknown().transform((value, context) => {
    const [, amount, unit = ""] = (typeof value === "string" && DURATION.exec(value)) || [];
    const seconds = Number(amount) * (UNIT_SECONDS[unit.charAt(0)] ?? Number.NaN);
    if (seconds <= WAIT_SECONDS_MAX) return Math.round(seconds * 1000);
    context.addIssue("must be a time with its unit, such as 90s, 30m, 2h or 1d, and a year at most");
    return z.NEVER;
  }),
});

const clear = fields({ clear: z.string(`must name a session; the default one is ${DEFAULT_SESSION}`) });

const prompt = fields({ prompt: z.string("must be the user's words"), session: name.default(DEFAULT_SESSION) });

export const STEP_SCHEMAS = { call, prompt, wait, clear };

/** Inside these fields `007` and `4111111111111111111` are text, which reading them as numbers would change. */
export const TEXT_FIELDS: readonly unknown[] =
  "call prompt output masked tags rule session agent user route resource reference_labels clear".split(" ");

export type CallStep = z.output<typeof call>;

/** One step, with its line in the file. `wait` is in milliseconds. */
export type Step = z.output<typeof call | typeof prompt | typeof wait | typeof clear> & { readonly line: number };

export type Story = { readonly name: string; readonly line: number; readonly steps: readonly Step[] };
