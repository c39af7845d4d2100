/** Saves a download from the server to a file or to standard output. */

import { open, rm } from "node:fs/promises";
import type { Writable } from "node:stream";
import { pipeline } from "node:stream/promises";
import { hasCode, messageOf } from "@headgate/common/errors";
import { printableLines, printNote } from "@headgate/common/terminal";
import { download } from "./api.ts";
import { interruptibly } from "./interruption.ts";

export const JSON_LINES = "application/x-ndjson";

/** Something to download. `what` names it in messages, as in "the history". */
export type Download = { readonly path: string; readonly contentType: string; readonly what: string };

/**
 * Saves to a new private file, which is kept only if the download is complete. With "-" it writes to standard output.
 */
export async function saveDownload({ path, contentType, what }: Download, out = "-"): Promise<void> {
  const copy = async (to: Writable, signal?: AbortSignal): Promise<void> => {
    const body = await download(path, contentType, signal);
    // CSV has no escapes that keep a value, so there the server has already replaced such characters.
    await pipeline(contentType === JSON_LINES ? withEscapes(body) : body, to);
  };

  if (out === "-") {
    if (process.stdout.isTTY) throw new Error(`give a file with --out, or pipe ${what} to another program`);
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
  printNote(`Saved ${what} in ${out}`);
}

/**
 * Escapes the characters in agents' text that a terminal would take for commands when `cat` or `less` shows the file.
 */
async function* withEscapes(chunks: AsyncIterable<Uint8Array>): AsyncGenerator<string> {
  const decoder = new TextDecoder();
  for await (const chunk of chunks) yield printableLines(decoder.decode(chunk, { stream: true }));
}
