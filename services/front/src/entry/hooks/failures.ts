/**
 * What Claude Code is told when Headgate could not do its work. The server and the command hook both answer with these.
 * The command hook starts for each call, so this file loads no library.
 */
import type { FailedHook, HookResponse } from "./schemas.ts";

const WITHHELD = "<headgate:withheld>";

const shell = { stdout: WITHHELD, stderr: "", interrupted: false };
const change = { filePath: WITHHELD, originalFile: null, structuredPatch: [] };

/**
 * What stands in for a withheld output, for each tool. Claude Code ignores a replacement that does not fit the tool's
 * own schema, and gives the model the original.
 */
const MERGEABLE_OUTPUTS = {
  Bash: shell,
  PowerShell: shell,
  Read: { type: "text", file: { filePath: "", content: WITHHELD, numLines: 1, startLine: 1, totalLines: 1 } },
  Grep: { numFiles: 1, filenames: [WITHHELD] },
  Glob: { durationMs: 0, numFiles: 1, filenames: [WITHHELD], truncated: false },
  Edit: { ...change, oldString: "", newString: "", userModified: false, replaceAll: false },
  NotebookEdit: {
    new_source: WITHHELD,
    cell_type: "code",
    language: "",
    edit_mode: "replace",
    notebook_path: "",
    original_file: "",
    updated_file: "",
  },
  WebFetch: { bytes: 0, code: 200, codeText: "", result: WITHHELD, durationMs: 0, url: "" },
  WebSearch: { query: "", results: [WITHHELD], durationSeconds: 0 },
  ReadMcpResourceTool: { contents: [{ uri: "", text: WITHHELD }] },
};

/** A tool drops the fields that it does not know, so this one value fits each of those above, and any MCP tool. */
const ANY_OUTPUT: object = Object.assign({}, ...Object.values(MERGEABLE_OUTPUTS));

const OUTPUTS = new Map<string, unknown>(
  Object.entries({
    ...MERGEABLE_OUTPUTS,
    Write: { ...change, type: "update", content: "" },
    ListMcpResourcesTool: [{ uri: "", name: WITHHELD, server: "" }],
  }),
);

function withheldOutput(tool = ""): unknown {
  return tool.startsWith("mcp__") ? [{ type: "text", text: WITHHELD }] : OUTPUTS.get(tool);
}

/**
 * Whether the response of `unrecordedOutput` is known to keep the output from the model. A failed tool's error cannot
 * be replaced.
 */
export function canWithhold({ event, tool }: FailedHook): boolean {
  return event === "PostToolUse" && withheldOutput(tool) !== undefined;
}

/** The response that stops a call, in the form that its event needs. */
export function denial(event: string | undefined, permissionDecisionReason: string): HookResponse {
  const hookEventName = event === "PreSkillShellCommand" ? event : "PreToolUse";
  return { hookSpecificOutput: { hookEventName, permissionDecision: "deny", permissionDecisionReason } };
}

/** The response for a call that could not be judged, which stops it. */
export function unjudgedCall(cause: string, { event }: FailedHook): HookResponse {
  return denial(
    event,
    `Headgate could not judge this call, so it was not made: ${cause}\nIf a retry fails as well, stop and tell the user.`,
  );
}

/**
 * The response for an output that could not be recorded. It withholds the output, and ends the model's turn if that may
 * not work.
 */
export function unrecordedOutput(cause: string, hook: FailedHook): HookResponse {
  const systemMessage = `Headgate could not record a tool's output: ${cause}`;
  const stop = canWithhold(hook) ? {} : ({ continue: false, stopReason: systemMessage } as const);
  if (hook.event === "PostToolUseFailure") return { systemMessage, ...stop };
  const hookSpecificOutput = {
    hookEventName: "PostToolUse",
    updatedToolOutput: withheldOutput(hook.tool) ?? ANY_OUTPUT,
    additionalContext: `The tool ran, but Headgate withholds its output, which it could not record: ${cause}`,
  } as const;
  return { systemMessage, ...stop, hookSpecificOutput };
}

/**
 * The response for a prompt that could not be recorded. A prompt only ever adds trust, so the work may go on without
 * it.
 */
export function unrecordedPrompt(cause: string): HookResponse {
  return { systemMessage: `Headgate could not record this prompt, so it vouches for nothing: ${cause}` };
}
