/** What is recorded of a tool's output, and whether a masked copy would really be all that the model gets of it. */
import { isRecord } from "@headgate/common/json";
import type { OutputRequest } from "../../firewall/outputs.ts";
import type { HookOutput, OutputQuery } from "./schemas.ts";

/** The errors of `Read` that come before it has read anything of the file. */
const NOTHING_READ = /^(?:File does not exist|File content \([^)]*\) exceeds maximum|E(?:ACCES|ISDIR|NOENT|PERM):)/;

/** A path that shows that Claude Code has saved the original output in a file, which the model may read later. */
const SAVED_TO_FILE = /[\\/]tool-results[\\/]/;

/** Once one of these has changed a file, Claude Code shows the model each later change to it, with no hook. */
const EDITING_TOOLS = ["Edit", "MultiEdit", "Write"];
/** For these files it says only that they have changed. */
const CHANGES_NOT_SHOWN = /\.env(?:\.(?:local|development|test|staging|production))?$/;

/**
 * The text to record, and its shape if it can be masked. `responseJson` is the body's `tool_response`, as it was sent.
 */
export function outputToRecord(
  body: HookOutput,
  responseJson: string | null,
  query: OutputQuery,
): Pick<OutputRequest, "json" | "replaceable"> {
  const json = responseJson ?? JSON.stringify(body.error ?? null);
  if (body.hook_event_name === "PostToolUseFailure") {
    const isEmpty = body.tool_name === "Read" && responseJson === null && NOTHING_READ.test(body.error ?? "");
    return isEmpty ? { json: '""', replaceable: "envelope" } : { json, replaceable: null };
  }
  const isShownLater = SAVED_TO_FILE.test(json) || (!query.transcript && mayShowChanges(body));
  const shape = body.tool_name.startsWith("mcp__") ? "value" : "envelope";
  return { json, replaceable: query.shown || isShownLater ? null : shape };
}

function mayShowChanges({ tool_name, tool_input: { file_path } }: HookOutput): boolean {
  return EDITING_TOOLS.includes(tool_name) && !(typeof file_path === "string" && CHANGES_NOT_SHOWN.test(file_path));
}

/** Fields of built-in tools that take one of a few fixed words. With any other, Claude Code would show the original. */
const ENUM_FIELDS = ["notText", "mode", "status", "cell_type", "old_cell_type"];

/** The masked output, in a shape that its tool accepts. An MCP tool accepts any, and its fields are all data. */
export function replacementFor(tool: string, maskedJson: string, originalJson: string): unknown {
  const masked: unknown = JSON.parse(maskedJson);
  return tool.startsWith("mcp__") ? masked : withEnumsOf(JSON.parse(originalJson), masked);
}

function withEnumsOf(original: unknown, masked: unknown): unknown {
  if (!isRecord(original) || !isRecord(masked)) return masked;
  const fields = Object.entries(masked).map(([key, value]) => {
    const isEnum = ENUM_FIELDS.includes(key) && typeof value === "string";
    return [key, isEnum ? original[key] : withEnumsOf(original[key], value)];
  });
  return Object.fromEntries(fields);
}
