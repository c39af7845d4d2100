import type { Report } from "@headgate/analysis";
import { printJson, printLines, printNote } from "../print.ts";
import { applyGate, type Limit } from "./gate.ts";

export { type Limit, parseFailOn } from "./gate.ts";

export type Showing = { readonly json?: boolean; readonly html?: string; readonly failOn?: readonly Limit[] };

export async function showReport(report: Report, showing: Showing, title: string): Promise<void> {
  if (showing.json) printJson(report);
  else printLines([title, `${report.changed} of ${report.calls} calls would get another answer.`]);
  const outcome = applyGate(report, showing.failOn ?? []);
  if (outcome) for (const line of [outcome.summary, ...outcome.details]) printNote(line);
  if (outcome?.hasFailed) process.exitCode = 2;
  if (showing.html !== undefined) throw new Error("--html is not available yet");
}
