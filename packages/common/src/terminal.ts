/** Prints to a terminal. Names come from agents, so control characters are escaped and cannot act as commands. */

import { Failure, messageOf } from "./errors.ts";
import { escapeOf, UNPRINTABLE } from "./invisible-characters.ts";

function printable(text: string): string {
  return text.replace(UNPRINTABLE, escapeOf);
}

/** Escapes a text but keeps its line breaks, which must be our own. In JSON Lines the escapes change no value. */
export function printableLines(text: string): string {
  return text.split("\n").map(printable).join("\n");
}

/** Prints a result, on standard output. */
export function printLines(lines: readonly string[]): void {
  console.log(lines.map(printable).join("\n"));
}

/** Prints a remark on standard error, so that the result can be piped. */
export function printNote(line: string): void {
  console.error(printable(line));
}

/** Prints an error and its details, on standard error. */
export function printFailure(error: unknown): void {
  const [first, ...rest] = error instanceof Failure ? [error.message, ...error.details] : messageOf(error).split("\n");
  printNote(`headgate: ${first}`);
  for (const line of rest) printNote(`  ${line}`);
}

/** Prints rows in aligned columns. */
export function printTable(header: readonly string[], rows: readonly (readonly string[])[]): void {
  const table = [header, ...rows].map((row) => row.map(printable));
  const widths = header.map((_, column) => table.reduce((width, row) => Math.max(width, row[column]?.length ?? 0), 0));
  const padded = table.map((row) => row.map((cell, column) => cell.padEnd(widths[column] ?? 0)));
  printLines(padded.map((row) => row.join("  ").trimEnd()));
}

/** Prints a value as indented JSON. */
export function printJson(value: unknown): void {
  printLines(JSON.stringify(value, null, 2).split("\n"));
}
