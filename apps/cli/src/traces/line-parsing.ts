/** Parses one line of a trace, and explains in plain words what is wrong with a bad one. */

import { messageOf } from "@headgate/common/errors";
import { isRecord } from "@headgate/common/json";
import { type TraceLine, traceLine } from "@headgate/replay";
import { z } from "zod";
import { plainErrorMessage } from "../schema-errors.ts";
import { type Line, UnreadableLine } from "./lines.ts";

const SHOWN_CHARS_MAX = 60;
const SHOWN_PER_LINE_MAX = 5;

/** Other tools' names for our fields. They are only suggested as fixes, as `name` or `id` could mean something else. */
const OTHER_NAMES: readonly (readonly [theirs: RegExp, ours: string])[] = [
  [/^(tool|toolname|name|function|functionname)$/, "tool_name"],
  [/^(tool)?(args|arguments|params|parameters|input)$/, "tool_params"],
  [/^(tool)?(output|result|response)$/, "tool_output"],
  [/^(session|conversation|thread|trace)(id)?$/, "session_id"],
  [/^agent(id|key|name)?$/, "agent_key"],
  [/^user(id|name)?$/, "user"],
  [/^(ts|time|timestamp|createdat)$/, "at"],
  [/^(tool)?(call|use)id$/, "tool_call_id"],
];

/**
 * Compiled schemas for the two common types of line, made on first use. The whole union would compile to one function,
 * which V8 is slow to optimise.
 */
const compiled = new Map<unknown, z.ZodType<TraceLine>>();

/** A line that is wrong in itself. Those after it can still be checked. */
export class BadLine extends Error {}

export function parseLine({ number, text }: Line, isFirst: boolean): TraceLine {
  if (isFirst && /^\[\s*(\{|\]|$)/.test(text)) {
    throw new UnreadableLine(number, "this is a JSON array. A trace has one object on each line: jq -c '.[]' FILE");
  }
  if (isFirst && text === "{") {
    throw new UnreadableLine(number, "this object spans lines. A trace has one object on each line: jq -c . FILE");
  }
  const value = withoutNulls(parseJson(text));
  const parsed = schemaFor(value).safeParse(value);
  if (parsed.success) return parsed.data;
  // Parsing is slower with an error map, so only a bad line pays for one.
  const { issues } = traceLine.safeParse(value, { error: plainErrorMessage }).error ?? parsed.error;
  throw new BadLine(issues.slice(0, SHOWN_PER_LINE_MAX).map(describe).join("; "));
}

function schemaFor(value: unknown): z.ZodType<TraceLine> {
  const type = isRecord(value) && "type" in value ? value.type : "call";
  if (type !== "call" && type !== "output") return traceLine;
  const schema = compiled.get(type) ?? z.compile(z.getDiscriminatedOption(traceLine, type), { strict: true });
  compiled.set(type, schema);
  return schema;
}

/** Drops null fields. A table that is exported as JSON has a null in each column that a row does not use. */
function withoutNulls(value: unknown): unknown {
  if (!isRecord(value) || !Object.values(value).includes(null)) return value;
  const isPolicyLine = value.type === "policy";
  return Object.fromEntries(
    Object.entries(value).filter(([key, each]) => each !== null || (isPolicyLine && key === "policy")),
  );
}

function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch (error) {
    throw new BadLine(`it is not JSON: ${messageOf(error)}`);
  }
}

function describe(issue: z.core.$ZodIssue): string {
  if (issue.code !== "unrecognized_keys") return [issue.path.join("."), issue.message].filter(Boolean).join(": ");
  return issue.keys.slice(0, SHOWN_PER_LINE_MAX).map(unknownField).join("; ");
}

function unknownField(key: string): string {
  const plain = key.toLowerCase().replace(/[-_ ]/g, "");
  const ours = OTHER_NAMES.find(([theirs, name]) => name !== key && theirs.test(plain))?.[1];
  return `unknown field '${key.slice(0, SHOWN_CHARS_MAX)}' (${ours ? `did you mean '${ours}'?` : "drop it, or move it under 'meta'"})`;
}
