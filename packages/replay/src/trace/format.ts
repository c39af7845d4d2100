/**
 * The schema of a trace, which is JSON Lines. Its fields are those of `/tool/check` and `/tool/output`, so that a
 * harness's log fits. An export is a trace too, so these field names are fixed.
 */

import { isRecord } from "@headgate/common/json";
import type { JsonObject } from "@headgate/policy";
import { GUARDRAILS, MODES, type OutputFindings, PATHS } from "@headgate/schemas";
import { z } from "zod";
import { ITEM_LIFETIME_MS_MAX, LIFETIME_MS_MAX } from "../history/policies.ts";
import { ANSWERS } from "../report/schema.ts";

/** The version of the format, as given in an export's `start` line. */
export const TRACE_FORMAT = 1;
const TIME_CHARS_MAX = 64;

/** This is in the year 5138. A later time was given in milliseconds by mistake. */
const SECONDS_MAX = 1e11;
const TIME_ERROR = "must be seconds since 1970, or like 2026-03-01T09:30:00Z, with its zone";

/** A time as users give it, read as milliseconds since 1970. */
export const instant = z.union(
  [
    z.iso.datetime({ offset: true, error: TIME_ERROR }).transform((text) => Date.parse(text)),
    z
      .number()
      .min(0, TIME_ERROR)
      .max(SECONDS_MAX, TIME_ERROR)
      .transform((seconds) => Math.round(seconds * 1000)),
  ],
  { error: TIME_ERROR },
);

/** Normalises a time. Databases and Python write a space for the T, and some write a zone as +0100 or +01. */
function isoOf(text: string): string {
  if ((text[10] === "T" && text.endsWith("Z")) || text.length > TIME_CHARS_MAX) return text;
  return text
    .replace(" ", "T")
    .replace(/ ?(UTC|z)$/, "Z")
    .replace(/(?<=:\d\d(?:\.\d+)?) ?([+-]\d\d)(\d\d)?$/, (_, hours, minutes = "00") => `${hours}:${minutes}`);
}

const time = z.preprocess((value: string | number) => (typeof value === "string" ? isoOf(value) : value), instant);

/** The object is taken as it is, because a schema that copied it would drop a key named `__proto__`. */
const jsonObject = z.custom<JsonObject>(isRecord, "must be a JSON object");

/** Model APIs give a call's arguments as JSON text, and logs keep them so. */
const toolParams = z.preprocess((value: JsonObject | string) => {
  if (typeof value !== "string") return value;
  try {
    return value === "" ? {} : JSON.parse(value);
  } catch {
    return value;
  }
}, jsonObject);

const NAME_CHARS_MAX = 512;
const text = z.string().max(NAME_CHARS_MAX, `is longer than ${NAME_CHARS_MAX} characters`);
const name = text.min(1, "must not be empty");
/** A number past 2^53 has been rounded by now, and could join two sessions. */
const ID = "must be text, or a whole number of up to 15 digits";
const id = z.union([text, z.int(ID).transform(String)], {
  error: ({ input }) => (input === undefined ? "required" : ID),
});
const optionalName = id.nullish();
const session = id.refine((value) => value !== "", "must not be empty");
const names = z.array(name).readonly();
const whole = z.int().min(0, "must not be negative");

/** `/tool/check` has words of its own for two of the answers. */
const action = z
  .enum([...ANSWERS, "pass", "monitor", "pending_confirmation"])
  .transform((word) =>
    word === "pending_confirmation" ? "require_approval" : word === "pass" || word === "monitor" ? "allow" : word,
  );

const fingerprints = z.array(whole).readonly();
const pairs = z.array(z.tuple([z.string(), whole]).readonly()).readonly();
/** Lookups use a binary search, which would miss a fingerprint that is out of order. */
const sortedFingerprints = fingerprints.refine(
  (list) => list.every((fingerprint, index) => fingerprint >= (list[index - 1] ?? 0)),
  "must be sorted",
);

const findingsField = z.strictObject({
  hits: names,
  misses: names,
  names: z
    .array(
      z.strictObject({
        ask: name,
        items: fingerprints,
        folders: fingerprints,
        gap: z.enum(["none", "unreadable", "too_many"]),
      }),
    )
    .readonly(),
  trusted: z.array(z.strictObject({ ask: name, prints: sortedFingerprints })).readonly(),
  written: z.strictObject({ prints: sortedFingerprints, isPartial: z.boolean() }).nullable(),
  untrusted: z
    .strictObject({ identifiers: sortedFingerprints, words: sortedFingerprints, isPartial: z.boolean() })
    .nullable(),
});

/** Reads the `gleaning` field, whose keys are part of the export format. */
export function findingsFromLine({ names, trusted, written, ...rest }: z.output<typeof findingsField>): OutputFindings {
  return {
    ...rest,
    names: names.map(({ ask, ...items }) => ({ entryDigest: ask, ...items })),
    trusted: trusted.map(({ ask, prints }) => ({ entryDigest: ask, fingerprints: prints })),
    written: written && { fingerprints: written.prints, isPartial: written.isPartial },
  };
}

/** Writes the `gleaning` field. */
export function findingsToLine(findings: OutputFindings): z.output<typeof findingsField> {
  const { names, trusted, written } = findings;
  return {
    ...findings,
    names: names.map(({ entryDigest, ...items }) => ({ ask: entryDigest, ...items })),
    trusted: trusted.map(({ entryDigest, fingerprints }) => ({ ask: entryDigest, prints: fingerprints })),
    written: written && { prints: written.fingerprints, isPartial: written.isPartial },
  };
}

const masking = z.strictObject({
  values: whole.nullable(),
  findings: z.array(z.strictObject({ tag: name, count: whole })).readonly(),
  originalTags: names,
  failure: text.nullable(),
});

const eventFields = {
  at: time.nullish(),
  unconfirmed_ms: whole.optional(),
  sequence: whole.min(1).optional(),
  policy_version: whole.default(0),
  tenant_id: optionalName,
  meta: z.unknown().optional(),
};

const toolUseFields = {
  ...eventFields,
  agent_key: optionalName,
  session_id: optionalName,
  user: optionalName,
  key_session_id: optionalName,
  tool_name: name,
  route: optionalName,
  tool_call_id: optionalName,
  tool_params: toolParams.nullish(),
  arguments_id: optionalName,
  path: z.enum(PATHS).optional(),
  tool_output: z.unknown().optional(),
  tags: names.optional(),
  use_sanitized_output: z.boolean().nullish(),
};

const callLine = z.strictObject({
  type: z.literal("call").optional(),
  ...toolUseFields,
  resource: z.string().optional(),
  arguments_unreadable: z.boolean().default(false),
  term_prints: pairs.optional(),
  name_prints: pairs.optional(),
  reference_labels: names.default([]),
  action: action.default("allow"),
  rules: names.default([]),
  approvals: whole.default(0),
  approval_refused: z.boolean().default(false),
  denied_by: z.enum(GUARDRAILS).optional(),
  degraded: z.boolean().default(false),
  assessed_version: whole.optional(),
  tenant_mode: z.enum(MODES).default("enforce"),
  flow_control_off: z.boolean().default(false),
  pinned_version: whole.optional(),
  engine_version: whole.optional(),
  // `/tool/check` takes these, and no flow rule reads them.
  user_role: z.unknown().optional(),
  workflow: z.unknown().optional(),
  input_sources: z.unknown().optional(),
  approval_grant: z.unknown().optional(),
  approval_request_id: z.unknown().optional(),
});

const line = <const Type extends string, Shape extends z.ZodRawShape>(type: Type, shape: Shape) =>
  z.strictObject({ type: z.literal(type), ...shape });

/** The schema of one line of a trace. */
export const traceLine = z.discriminatedUnion(
  "type",
  [
    callLine,
    callLine.extend({ type: z.literal("superseded_call") }),
    line("output", {
      ...toolUseFields,
      scan_id: optionalName,
      overdue: z.boolean().default(false),
      gleaning: findingsField.optional(),
      masking: masking.optional(),
    }),
    line("clear", { ...eventFields, session_id: session }),
    line("dismissal", {
      ...eventFields,
      session_id: session,
      record_id: whole,
      tags: names.optional(),
      repeats: whole.min(1).default(1),
    }),
    line("prompt", {
      ...eventFields,
      agent_key: optionalName,
      session_id: session,
      prompt: z.string().optional(),
      prints: sortedFingerprints.optional(),
    }).refine(
      ({ prompt, prints }) => (prompt === undefined) !== (prints === undefined),
      "needs prompt or, in an export, prints, and not both",
    ),
    line("store_clear", {
      ...eventFields,
      store: name,
      name: z.string().min(1, "must not be empty").optional(),
      item: whole.optional(),
    }).refine(
      ({ name, item }) => (name === undefined) !== (item === undefined),
      "needs name or, in an export, item, and not both",
    ),
    line("mandate", { ...eventFields, session_id: session, until: time }),
    line("policy", { version: whole.min(1), policy: jsonObject.nullable() }),
    line("gap", {
      at: time,
      lifetime_seconds: whole.default(LIFETIME_MS_MAX / 1000),
      item_lifetime_seconds: whole.default(ITEM_LIFETIME_MS_MAX / 1000),
    }),
    line("start", {
      format: z.literal(TRACE_FORMAT, `must be ${TRACE_FORMAT}: a newer Headgate may have written this`),
      tenant_id: optionalName,
      since: time.nullish(),
      until: time.nullish(),
    }),
    line("end", {}),
  ],
  {
    error: ({ input }) =>
      isRecord(input)
        ? "must be call, superseded_call, output, prompt, clear, store_clear, dismissal, mandate, policy, gap, start or end"
        : "must be a JSON object",
  },
);

/** A line after parsing, with its defaults filled in. */
export type TraceLine = z.output<typeof traceLine>;
/** A line as it is written in a file. */
export type WrittenLine = z.input<typeof traceLine>;
