/** Reads what Claude Code has added to a session's transcripts since the last call, and keeps what must be reported. */
import { createHash } from "node:crypto";
import { closeSync, existsSync, fstatSync, openSync, readdirSync, readSync } from "node:fs";
import { basename, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { type Fields, fieldsOf, parseFields, textOf } from "./json.ts";
import type { SessionFiles } from "./session-files.ts";
import { TranscriptRows } from "./transcript-rows.ts";

/** Claude Code writes its transcript every 100 ms. */
const WRITE_WAIT_MS = 1000;
const POLL_MS = 5;
/** This many bytes before the place where reading stopped are compared, to tell whether the file has been rewritten. */
const TAIL_BYTES = 256;
const NEWLINE = 0x0a;
const NO_TRANSCRIPT = "no-transcript";

/** Whether the session has a transcript. It has none with `--no-session-persistence`. */
export function hasTranscript(input: Fields): boolean {
  return existsSync(textOf(input.transcript_path));
}

export async function followTranscripts(input: Fields, files: SessionFiles): Promise<void> {
  const main = textOf(input.transcript_path);
  const subagents = join(main.replace(/\.jsonl$/, ""), "subagents");
  const follow = (path: string) => readNewRows(path, input, files);

  // Once the call's own row has been written, so has all that the model saw before it made the call.
  const mayHaveRow = hasTranscript(input) || !files.has("state", NO_TRANSCRIPT);
  if (input.hook_event_name === "PreToolUse" && mayHaveRow) {
    const isOwn = (path: string) => basename(path) === `agent-${textOf(input.agent_id)}.jsonl`;
    const own = () => (input.agent_id ? transcriptsIn(subagents).find(isOwn) : main) ?? "";
    const deadlineMs = performance.now() + WRITE_WAIT_MS;
    while (!follow(own())?.awaits(textOf(input.tool_use_id)) && performance.now() < deadlineMs) await sleep(POLL_MS);
    if (!hasTranscript(input)) files.write("state", NO_TRANSCRIPT);
  }
  for (const path of [main, ...transcriptsIn(subagents)]) follow(path);
}

function transcriptsIn(folder: string): string[] {
  const names = existsSync(folder) ? readdirSync(folder, { recursive: true, encoding: "utf8" }) : [];
  return names.filter((name) => /^agent-.*\.jsonl$/.test(basename(name))).map((name) => join(folder, name));
}

/** Reads the rows that are new since the last run. Returns null if there is no such file. */
function readNewRows(path: string, input: Fields, files: SessionFiles): TranscriptRows | null {
  if (!existsSync(path)) return null;
  const saved = parseFields(files.read("state", basename(path)) ?? "") ?? {};
  const savedEnd = typeof saved.end === "number" ? saved.end : 0;
  const tailBytes = Math.min(savedEnd, TAIL_BYTES);
  const rest = bytesFrom(path, savedEnd - tailBytes);
  const isContinued = savedEnd === 0 || digestOf(rest.subarray(0, tailBytes)) === saved.tail;
  const [bytes, offset, first] = isContinued ? [rest, savedEnd - tailBytes, tailBytes] : [bytesFrom(path, 0), 0, 0];

  const rows = new TranscriptRows(isContinued ? fieldsOf(saved.rows) : {}, files);
  let start = first;
  for (let end = bytes.indexOf(NEWLINE, start); end !== -1; end = bytes.indexOf(NEWLINE, start)) {
    const row = parseFields(bytes.toString("utf8", start, end)) ?? {};
    for (const { id, tool, isShown, ...output } of rows.read(row)) {
      if (files.has("handled", id) || files.has("pending", id)) continue;
      const use = { session_id: input.session_id, cwd: row.cwd ?? input.cwd, tool_name: tool, tool_use_id: id };
      const body = { ...use, hook_event_name: "PostToolUse", tool_input: output.input, tool_response: output.response };
      files.keepPending(id, { body: JSON.stringify(body), isShown });
    }
    start = end + 1;
  }
  if (start > first) {
    const tail = digestOf(bytes.subarray(Math.max(0, start - TAIL_BYTES), start));
    files.write("state", basename(path), JSON.stringify({ end: offset + start, tail, rows: rows.save() }));
  }
  return rows;
}

function bytesFrom(path: string, offset: number): Buffer {
  const file = openSync(path, "r");
  try {
    const bytes = Buffer.allocUnsafe(Math.max(0, fstatSync(file).size - offset));
    return bytes.subarray(0, readSync(file, bytes, 0, bytes.length, offset));
  } finally {
    closeSync(file);
  }
}

function digestOf(bytes: Buffer): string {
  return createHash("sha256").update(bytes).digest("base64");
}
