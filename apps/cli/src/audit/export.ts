import { open, rm } from "node:fs/promises";
import type { Writable } from "node:stream";
import { pipeline } from "node:stream/promises";
import { download } from "../api.ts";
import { hasCode, messageOf } from "../failure.ts";
import { interruptibly } from "../interruption.ts";
import { printNote } from "../print.ts";
import { AUDIT, pathWith, type Query } from "./filters.ts";

const CONTENT_TYPES = { csv: "text/csv", jsonl: "application/x-ndjson" };

/** A file is left only if it is whole. */
export async function exportEvents(query: Query, format: keyof typeof CONTENT_TYPES, out = "-"): Promise<void> {
  const copy = async (to: Writable, signal?: AbortSignal): Promise<void> =>
    pipeline(await download(pathWith(`${AUDIT}/export`, { ...query, format }), CONTENT_TYPES[format], signal), to);

  if (out === "-") {
    // What agents sent may hold characters that a terminal takes for commands.
    if (process.stdout.isTTY) throw new Error("give a file with --out, or pipe the events to another program");
    return copy(process.stdout).catch((error) => {
      if (!hasCode(error, "EPIPE")) throw error;
    });
  }
  await interruptibly(async (interrupted) => {
    const handle = await open(out, "wx", 0o600).catch((error) => {
      throw new Error(hasCode(error, "EEXIST") ? `${out} exists: remove it, or name another file` : messageOf(error));
    });
    await copy(handle.createWriteStream(), interrupted).catch(async (error) => {
      await rm(out);
      throw interrupted.aborted ? new Error(`interrupted, so ${out} is removed`) : error;
    });
  });
  printNote(`The events are in ${out}`);
}
