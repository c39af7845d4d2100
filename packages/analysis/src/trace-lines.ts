/** A trace is JSON Lines. Its fields are those of `/tool/check` and `/tool/output`, so that a harness's log fits. */
import type { JsonObject } from "@headgate/engine";
import { GUARDRAILS, MODES, PATHS } from "@headgate/schemas";
import { z } from "zod";
import { ANSWERS } from "./report.ts";

export const TRACE_FORMAT = 1;
/** The year 5138. A later time is in milliseconds by mistake. */
const SECONDS_MAX = 1e11;

const time = z.union(
  [
    z.iso.datetime({ offset: true }).transform((text) => Date.parse(text)),
    z
      .number()
      .min(0)
      .max(SECONDS_MAX)
      .transform((seconds) => Math.round(seconds * 1000)),
  ],
  { error: "must be seconds since 1970, or like 2026-03-01T09:30:00Z, with its zone" },
);

/** Taken as it is. A schema that copied it would drop a key named `__proto__`. */
const jsonObject = z.custom<JsonObject>(
  (value) => typeof value === "object" && value !== null && !Array.isArray(value),
  "must be a JSON object",
);

const name = z.string().min(1, "must not be empty").max(512);
const optionalName = z.string().max(512).nullish();
const names = z.array(name).readonly();
const whole = z.int().min(0);

const moment = { at: time.nullish(), sequence: whole.min(1).optional(), policy_version: whole.default(0) };

const use = {
  ...moment,
  agent_key: optionalName,
  session_id: optionalName,
  user: optionalName,
  key_session_id: optionalName,
  tool_name: name,
  route: optionalName,
  tool_call_id: optionalName,
  tool_params: jsonObject.nullish(),
  arguments_id: optionalName,
  path: z.enum(PATHS).optional(),
  tool_output: z.unknown().optional(),
  tags: names.optional(),
};

export const callLine = z.strictObject({
  type: z.literal("call").optional(),
  ...use,
  resource: z.string().optional(),
  arguments_unreadable: z.boolean().default(false),
  reference_labels: names.default([]),
  action: z.enum(ANSWERS).default("allow"),
  rules: names.default([]),
  approvals: whole.default(0),
  approval_refused: z.boolean().default(false),
  denied_by: z.enum(GUARDRAILS).optional(),
  degraded: z.boolean().default(false),
  tenant_mode: z.enum(MODES).default("enforce"),
  flow_control_off: z.boolean().default(false),
  pinned_version: whole.optional(),
  engine_version: whole.optional(),
  // `/tool/check` takes these, and no flow rule reads them.
  user_role: z.unknown().optional(),
  workflow: z.unknown().optional(),
  input_sources: z.unknown().optional(),
});

const line = <const Type extends string, Shape extends z.ZodRawShape>(type: Type, shape: Shape) =>
  z.strictObject({ type: z.literal(type), ...shape });

export const traceLine = z.discriminatedUnion(
  "type",
  [
    callLine,
    line("output", { ...use, scan_id: optionalName, overdue: z.boolean().default(false) }),
    line("clear", { ...moment, session_id: name }),
    line("dismissal", {
      ...moment,
      session_id: name,
      record_id: whole,
      tags: names.optional(),
      repeats: whole.min(1).default(1),
    }),
    line("mandate", { ...moment, session_id: name, until: time }),
    line("policy", { version: whole.min(1), policy: jsonObject.nullable() }),
    line("gap", { at: time, lifetime_seconds: whole.default(86_400) }),
    line("start", {
      format: z.literal(TRACE_FORMAT, `must be ${TRACE_FORMAT}: a newer Headgate may have written this`),
      tenant_id: optionalName,
      since: time.nullish(),
    }),
    line("end", {}),
  ],
  {
    error: ({ input }) =>
      jsonObject.safeParse(input).success
        ? "must be call, output, clear, dismissal, mandate, policy, gap, start or end"
        : "must be a JSON object",
  },
);

export type TraceLine = z.output<typeof traceLine>;
export type WrittenLine = z.input<typeof traceLine>;
