import { LABEL_CHARS_MAX, type Label, labelOf } from "../labels.ts";
import type { FieldSink } from "./fields.ts";

type Table = { delimiter: string; columns: (Label | undefined)[] };

/** Two spaces stand for columns that are lined up with any number of them. */
const ALIGNED = "  ";
const DELIMITERS = ["\t", "|", "│", ";", ",", ALIGNED];
const RULE = /^[\s|+:=┼├┤-]*$/;
const HEADING = /^(?:[A-Za-z#*_"'\x80-\uffff][^=;{}@]*)?$/;

/** Reads CSV, TSV, Markdown and console tables, wherever in a text they start. A row is a record. */
export function readTables<Record>(text: string, sink: FieldSink<Record>): void {
  if (!text.includes("\n")) return;
  let table: Table | undefined;
  // A table of two columns may list one record downwards, as names and values.
  let listed = sink.openRecord();

  for (const line of text.split("\n")) {
    if (RULE.test(line)) continue;
    const delimiter = table && line.includes(table.delimiter) ? table.delimiter : delimiterOf(line);
    const cells = delimiter === undefined ? [] : cellsOf(line, delimiter);

    const name = cells.length === 2 ? labelOf(cells[0] ?? "") : undefined;
    if (name !== undefined) sink.field(listed, name, cells[1] ?? "");
    else if (cells.length !== 2) {
      sink.closeRecord(listed);
      listed = sink.openRecord();
    }

    const isRow = table !== undefined && delimiter === table.delimiter && cells.length <= table.columns.length;
    if (isRow) readRow(cells, table?.columns ?? [], sink);
    const header = delimiter === undefined ? undefined : headerOf(cells, delimiter, isRow ? 2 : 1);
    if (header !== undefined || !isRow) table = header;
  }
  sink.closeRecord(listed);
}

function readRow<Record>(cells: readonly string[], columns: Table["columns"], sink: FieldSink<Record>): void {
  const record = sink.openRecord();
  for (const [index, cell] of cells.entries()) {
    const label = columns[index];
    if (label !== undefined) sink.field(record, label, cell);
  }
  sink.closeRecord(record);
}

function delimiterOf(line: string): string | undefined {
  const trimmed = line.trim();
  return DELIMITERS.find((delimiter) => trimmed.includes(delimiter));
}

/** A row of words can pass for a header, so it takes more labels to replace a header than to start a table. */
function headerOf(cells: readonly string[], delimiter: string, labelsMin: number): Table | undefined {
  if (cells.length < 2 || !cells.every((cell) => cell.length <= LABEL_CHARS_MAX && HEADING.test(cell)))
    return undefined;
  const columns = cells.map(labelOf);
  return columns.filter((label) => label !== undefined).length >= labelsMin ? { delimiter, columns } : undefined;
}

function cellsOf(line: string, delimiter: string): string[] {
  if (delimiter === ALIGNED) return line.trim().split(/ {2} */);
  const cells = (line.includes('"') ? splitQuoted(line, delimiter) : line.split(delimiter)).map((cell) => cell.trim());
  if (delimiter === "|" || delimiter === "│") {
    if (cells.at(-1) === "") cells.pop();
    if (line.trimStart().startsWith(delimiter)) cells.shift();
  }
  return cells;
}

function splitQuoted(line: string, delimiter: string): string[] {
  const cells = [""];
  for (const [index, part] of line.split('"').entries()) {
    const pieces = index % 2 === 1 ? [part] : part.split(delimiter);
    cells[cells.length - 1] += pieces[0] ?? "";
    for (const piece of pieces.slice(1)) cells.push(piece);
  }
  return cells;
}
