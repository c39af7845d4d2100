/** Finds in a transcript's rows what the model was shown with no hook, and names it as the output of a tool. */
import { resolve } from "node:path";
import { type Fields, fieldsOf, listOf, textOf } from "./json.ts";
import type { SessionFiles } from "./session-files.ts";

/** An output that was found in a transcript. `isShown` is false if it was masked. */
export type FoundOutput = {
  readonly id: string;
  readonly tool: string;
  readonly input: Fields;
  readonly response: unknown;
  readonly isShown: boolean;
};
type Shown = Omit<FoundOutput, "id" | "isShown">;

/** Until a skill has run a command, the text of skills is only instructions, whose examples may look like secrets. */
export const SKILL_COMMAND_RAN = "skill-command-ran";

/**
 * An edit that does not match fails before any hook, so a model could guess a masked value one character at a time.
 * After this many edits, a file counts as read.
 */
const EDITS_MAX = 16;

/** For these tools the model gets one sentence, and nothing of the file. */
const EDITING_TOOLS = ["Edit", "MultiEdit", "Write", "NotebookEdit"];

export function hasPlaceholder(value: unknown): boolean {
  return /<headgate:(masked|withheld)>/.test(JSON.stringify(value ?? null));
}

/** Reads one transcript's rows in order. Its state can be saved between runs of the hook. */
export class TranscriptRows {
  readonly #files: Pick<SessionFiles, "has">;
  /** The calls whose results have not come, by id. */
  readonly #calls: Map<string, unknown>;
  /** How many edits were tried, by path. */
  readonly #edits: Map<string, unknown>;
  /** The last command that the user ran with `!`. */
  #command: string;

  constructor(saved: Fields, files: Pick<SessionFiles, "has">) {
    this.#files = files;
    this.#calls = new Map(Object.entries(fieldsOf(saved.calls)));
    this.#edits = new Map(Object.entries(fieldsOf(saved.edits)));
    this.#command = textOf(saved.command);
  }

  save(): Fields {
    return { calls: Object.fromEntries(this.#calls), edits: Object.fromEntries(this.#edits), command: this.#command };
  }

  awaits(callId: string): boolean {
    return this.#calls.has(callId);
  }

  read(row: Fields): FoundOutput[] {
    const { content } = fieldsOf(row.message);
    const blocks = typeof content === "string" ? [{ type: "text", text: content }] : listOf(content);
    const ofType = (type: string): Fields[] => blocks.filter((block) => block.type === type);
    const shown: Shown[] = [];
    if (row.type === "assistant") shown.push(...ofType("tool_use").flatMap((call) => this.#readCall(call, row)));
    if (row.type === "attachment") shown.push(...shownByAttachment(fieldsOf(row.attachment)));
    if (row.type === "user") shown.push(...ofType("text").flatMap(({ text }) => this.#readText(textOf(text), row)));
    const results = row.type === "user" ? ofType("tool_result") : [];
    return [
      ...shown.map((output, index) => ({ ...output, id: `${textOf(row.uuid)}-${index}`, isShown: true })),
      ...results.flatMap((result) => this.#readResult(result, row)),
    ];
  }

  #readCall({ id, name, input }: Fields, row: Fields): Shown[] {
    this.#calls.set(textOf(id), { name, input });
    if (name !== "Edit" && name !== "MultiEdit") return [];
    const path = resolve(textOf(row.cwd), textOf(fieldsOf(input).file_path));
    const count = Number(this.#edits.get(path.toLowerCase()) ?? 0) + 1;
    this.#edits.set(path.toLowerCase(), count);
    return count === EDITS_MAX + 1 ? [fileRead(path, "")] : [];
  }

  /** A result that the hook never handled comes from the session that this one was forked from, or from a hook that died. */
  #readResult({ tool_use_id, content, is_error }: Fields, row: Fields): FoundOutput[] {
    const id = textOf(tool_use_id);
    const call = fieldsOf(this.#calls.get(id));
    if (!this.#calls.delete(id)) return [];
    const output = { id, tool: textOf(call.name), input: fieldsOf(call.input), response: content, isShown: true };
    if (this.#files.has("replaced", id)) {
      // Of the hooks that replace an output, the last to answer wins.
      const isOurs = hasPlaceholder(content) || EDITING_TOOLS.includes(output.tool);
      return isOurs ? [] : [{ ...output, id: `${id}-shown` }];
    }
    if (is_error) {
      if (textOf(content).startsWith("Exit code")) return [output];
      // Any other error that had no hook is a refusal. It is reported as an empty output, which lifts the label that
      // masking would have lifted.
      const isAwaited = this.#files.has("allowed", id) && ["Read", "Edit"].includes(output.tool);
      return isAwaited ? [{ ...output, response: "", isShown: false }] : [];
    }
    const masked = [row.toolUseResult, content].find(hasPlaceholder);
    return [masked ? { ...output, response: masked, isShown: false } : output];
  }

  #readText(text: string, row: Fields): Shown[] {
    const command = /^<bash-input>(.*)<\/bash-input>/s.exec(text)?.[1];
    if (command !== undefined) this.#command = command;
    if (/^<bash-std(out|err)>/.test(text)) return [{ tool: "Bash", input: { command: this.#command }, response: text }];
    if (text.startsWith("<task-notification>")) return [taskOutput(text)];
    const isSkill = row.isMeta === true && this.#files.has("state", SKILL_COMMAND_RAN);
    return isSkill ? [{ tool: "Skill", input: {}, response: text }] : [];
  }
}

function shownByAttachment(attachment: Fields): Shown[] {
  const { type, filename, content, snippet, server, uri } = attachment;
  if (type === "mcp_resource") return [{ tool: "ReadMcpResourceTool", input: { server, uri }, response: content }];
  if (attachment.commandMode === "task-notification") return [taskOutput(attachment.prompt)];
  if (type === "instructions" || type === "nested_memory") {
    // Instructions are the user's own words, as a prompt is. A file of another kind that they import is data.
    const files = type === "instructions" ? listOf(attachment.files) : [fieldsOf(content)];
    return files.filter(({ path }) => !/\.md$/i.test(textOf(path))).map((file) => fileRead(file.path, file.content));
  }
  // This is a file that a prompt or a skill names with @, lines selected in an editor, or the changes to a file on
  // disk.
  const text = content || snippet;
  return typeof filename === "string" && text ? [fileRead(filename, text)] : [];
}

function fileRead(path: unknown, response: unknown): Shown {
  return { tool: "Read", input: { file_path: path }, response };
}

/** The events of a monitor, or the result of a task that ran in the background. */
function taskOutput(response: unknown): Shown {
  return { tool: "TaskOutput", input: {}, response };
}
