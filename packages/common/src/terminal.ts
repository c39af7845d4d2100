/** Names come from agents, so a control character in one must not reach the terminal as a command. */

import { Failure, messageOf } from "./errors.ts";
import { escapeOf, UNPRINTABLE } from "./invisible-characters.ts";

function printable(text: string): string {
  return text.replace(UNPRINTABLE, escapeOf);
}

/** For text whose line breaks are our own. In JSON Lines the escapes leave every value as it was. */
export function printableLines(text: string): string {
  return text.split("\n").map(printable).join("\n");
}

/** A result, on standard output. */
export function printLines(lines: readonly string[]): void {
  console.log(lines.map(printable).join("\n"));
}

/** What is not the result goes to standard error, so that the result can be piped. */
export function printNote(line: string): void {
  console.error(printable(line));
}

export function printFailure(error: unknown): void {
  const [first, ...rest] = error instanceof Failure ? [error.message, ...error.details] : messageOf(error).split("\n");
  printNote(`headgate: ${first}`);
  for (const line of rest) printNote(`  ${line}`);
}

export function printTable(header: readonly string[], rows: readonly (readonly string[])[]): void {
  const table = [header, ...rows].map((row) => row.map(printable));
  const widths = header.map((_, column) => table.reduce((width, row) => Math.max(width, row[column]?.length ?? 0), 0));
  const padded = table.map((row) => row.map((cell, column) => cell.padEnd(widths[column] ?? 0)));
  printLines(padded.map((row) => row.join("  ").trimEnd()));
}

export function printJson(value: unknown): void {
  printLines(JSON.stringify(value, null, 2).split("\n"));
}
