/** Prints a replay's report, writes its HTML file, and applies the limits of `--fail-on`. */

import { mkdir, writeFile } from "node:fs/promises";
import { dirname } from "node:path";
import { Failure, messageOf } from "@headgate/common/errors";
import { printFailure, printJson, printLines, printNote } from "@headgate/common/terminal";
import type { Report } from "@headgate/replay";
import type { GateResult } from "@headgate/replay/wording";
import { applyGate, type Limit } from "./gate.ts";
import { clip } from "./names.ts";
import { terminalLines } from "./terminal.ts";

const EXIT_ERROR = 1;
const EXIT_GATE_FAILED = 2;

export type ReportOptions = { readonly json?: boolean; readonly html?: string; readonly failOn?: readonly Limit[] };

/**
 * Shows the report. It sets the exit code and does not throw, because exiting at once would cut short a report that is
 * still in a pipe.
 */
export async function showReport(report: Report, options: ReportOptions, title: string): Promise<void> {
  if (options.json) printJson(report);
  else printLines(terminalLines(report, title));

  const gate = applyGate(report, options.failOn ?? []);
  const isSaved = options.html === undefined || (await savePage(options.html, report, title, gate));
  if (gate) for (const line of [gate.summary, ...gate.details.map((each) => `  ${each}`)]) printNote(line);
  if (!isSaved) process.exitCode = EXIT_ERROR;
  else if (gate?.hasFailed) process.exitCode = EXIT_GATE_FAILED;
}

async function savePage(file: string, report: Report, title: string, gate: GateResult | null): Promise<boolean> {
  // React is loaded only here, so that the other commands start without it.
  const { renderPage } = await import("@headgate/replay/page");
  const page = renderPage(report, title, gate, clip);
  try {
    await mkdir(dirname(file), { recursive: true });
    // The page names users' sessions, agents and destinations.
    await writeFile(file, page, { mode: 0o600 });
  } catch (error) {
    printFailure(new Failure(`cannot write the page to ${JSON.stringify(file)}`, [messageOf(error)]));
    return false;
  }
  printNote(`The page is in ${file}`);
  return true;
}
