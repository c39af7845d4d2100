import { open, rm } from "node:fs/promises";
import type { Writable } from "node:stream";
import { pipeline } from "node:stream/promises";
import type { Command } from "@commander-js/extra-typings";
import { download, FLOW_CONTROL } from "../api.ts";
import { hasCode, messageOf } from "../failure.ts";
import { interruptibly } from "../interruption.ts";
import { printNote } from "../print.ts";
import { checkWindow } from "../time-option.ts";
import * as option from "./history-options.ts";

export function addExport(program: Command): void {
  program
    .command("export")
    .description("write the history as JSON Lines for `replay --from`, with the calls' arguments in clear")
    .addOption(option.since())
    .addOption(option.until())
    .option("-o, --out <file>", "a new file, which only you can read; standard output by default")
    .action(async ({ out, ...window }) => {
      checkWindow(window);
      const query = new URLSearchParams(
        Object.entries(window).map(([name, atMs]): [string, string] => [name, String(atMs / 1000)]),
      );
      const path = `${FLOW_CONTROL}/history?${query}`;
      if (out !== undefined && out !== "-") return interruptibly((signal) => exportToFile(path, out, signal));
      // What agents sent may hold characters that a terminal takes for commands.
      if (process.stdout.isTTY) throw new Error("give a file with --out, or pipe the history to another program");
      await copy(path, process.stdout).catch((error) => {
        if (!hasCode(error, "EPIPE")) throw error;
      });
    });
}

async function exportToFile(path: string, file: string, interrupted: AbortSignal): Promise<void> {
  const handle = await open(file, "wx", 0o600).catch((error) => {
    throw new Error(hasCode(error, "EEXIST") ? `${file} exists: remove it, or name another file` : messageOf(error));
  });
  await copy(path, handle.createWriteStream(), interrupted).catch(async (error) => {
    await rm(file);
    throw interrupted.aborted ? new Error(`interrupted, so ${file} is removed`) : error;
  });
  printNote(`The history is in ${file}`);
}

async function copy(path: string, to: Writable, signal?: AbortSignal): Promise<void> {
  await pipeline(await download(path, "application/x-ndjson", signal), to);
}
