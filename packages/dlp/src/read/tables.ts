/** Finds tables in running text, so that a column's header can name its cells. */

import { type FieldKind, type FieldSink, kindOfName, NAME_CHARS_MAX } from "../field-kinds.ts";
import { endOf, matchFrom } from "../matches.ts";
import { type Literal, parseLiteral } from "./literal.ts";

type Columns = readonly (FieldKind | undefined)[];
/**
 * The table that is being read. Any line of words can pass for a header, so the header may be replaced until a row of
 * data has followed it.
 */
type Table = { delimiter: string; columns: Columns; hasData: boolean };

/** Two spaces stand for columns that are lined up with any number of them. */
const ALIGNED = "  ";
const DELIMITERS = ["\t", "|", "│", ";", ",", ALIGNED];
const RULE = /^[\s|+:=┼├┤-]*$/;
const HEADING = /^(?:[A-Za-z#*_`\x80-\uffff][^=;{}[\]()@"]*(?: \([^()]*\))?)?$/;
/** Docker Compose puts this and a bar before each line of a log. */
const CONTAINER = /^[a-z][\w.-]*[-_]\d+$/;
const FILE_PATH = /\/[\w-]+\.\w/;
const INSERT = /INSERT INTO [^()\n]{1,128}\(([^()]{1,4096})\)\s*VALUES\s*(?=\()/gi;
const NEXT_TUPLE = /\s*,\s*(?=\()/y;

/** Reads CSV, TSV, Markdown and console tables, wherever in a text they start. A row is a record. */
export function readTables<Record>(text: string, sink: FieldSink<Record>): void {
  if (!text.includes("\n")) return;
  const lines = text.split("\n");
  let table: Table | undefined;
  // A table of two columns may list one record downwards, as names and values.
  let listed = sink.openRecord();

  for (let index = 0; index < lines.length; index++) {
    let line = lines[index] ?? "";
    if (table && line.trim() === "") table.hasData = false;
    if (RULE.test(line)) continue;
    const last = table ? lastLineOfRow(lines, index, table.delimiter) : index;
    if (last > index) line = lines.slice(index, last + 1).join("\n");
    index = last;

    const delimiter = table && line.includes(table.delimiter) ? table.delimiter : delimiterOf(line);
    const cells = delimiter === undefined ? [] : cellsOf(line, delimiter);
    if (cells.length === 2 && !(delimiter === "," && line.includes(", "))) readNameAndValue(cells, listed, sink);
    else {
      sink.closeRecord(listed);
      listed = sink.openRecord();
    }
    table = delimiter === undefined ? undefined : readLine(table, cells, delimiter, sink);
  }
  sink.closeRecord(listed);
}

/** Reads the rows of SQL `INSERT` statements that name their columns. */
export function readInserts<Record>(text: string, sink: FieldSink<Record>): void {
  for (let insert = matchFrom(INSERT, text, 0); insert; ) {
    const columns = (insert[1] ?? "").split(",").map(kindOfName);
    let index = 0;
    for (let lead: RegExpExecArray | null = insert; lead; lead = matchFrom(NEXT_TUPLE, text, index)) {
      const { value, end } = parseLiteral(text, endOf(lead));
      if (Array.isArray(value)) readRow(value, columns, sink);
      index = end;
    }
    insert = matchFrom(INSERT, text, index);
  }
}

/** Reads one line as a row or a header, and returns the table that the next line would belong to. */
function readLine<Record>(
  table: Table | undefined,
  cells: readonly string[],
  delimiter: string,
  sink: FieldSink<Record>,
): Table | undefined {
  if (table?.delimiter !== delimiter) return headerOf(cells, delimiter);
  // A data frame prints its index under no heading.
  const row = delimiter === ALIGNED && cells.length === table.columns.length + 1 ? cells.slice(1) : cells;
  const fits = row.length <= table.columns.length;
  if (fits) readRow(row, table.columns, sink);
  if (fits && table.hasData) return table;
  const header = headerOf(cells, delimiter);
  if (header && (!fits || header.columns.filter((kind) => kind !== undefined).length > 1)) return header;
  if (!fits && !table.hasData) return undefined;
  table.hasData = true;
  return table;
}

function readRow<Record>(cells: readonly Literal[], columns: Columns, sink: FieldSink<Record>): void {
  const record = sink.openRecord();
  for (const [index, cell] of cells.entries()) {
    const kind = columns[index];
    if (kind !== undefined && typeof cell === "string") sink.field(record, kind, cell);
  }
  sink.closeRecord(record);
}

function readNameAndValue<Record>([name = "", value = ""]: string[], record: Record, sink: FieldSink<Record>): void {
  const kind = isHeading(name) ? kindOfName(name) : undefined;
  if (kind !== undefined) sink.field(record, kind, value);
}

/** The index of the last line of a row. A quoted cell may contain line breaks. */
function lastLineOfRow(lines: readonly string[], first: number, delimiter: string): number {
  const hasOpenQuote = (line = ""): boolean => line.includes('"') && line.split('"').length % 2 === 0;
  if (!lines[first]?.includes(`${delimiter}"`) || !hasOpenQuote(lines[first])) return first;
  for (let index = first + 1; index < lines.length; index++) if (hasOpenQuote(lines[index])) return index;
  return first;
}

function delimiterOf(line: string): string | undefined {
  const trimmed = line.trim();
  return DELIMITERS.find((delimiter) => trimmed.includes(delimiter));
}

function headerOf(cells: readonly string[], delimiter: string): Table | undefined {
  // A list in prose or code runs on to the next line after a comma, and a statement ends in a semicolon.
  if (cells.length < 2 || (/[,;]/.test(delimiter) && endsOpen(cells, delimiter)) || !cells.every(isHeading))
    return undefined;
  if (delimiter === "|" && CONTAINER.test(cells[0] ?? "")) return undefined;
  const columns = cells.map(kindOfName);
  return columns.some((kind) => kind !== undefined) ? { delimiter, columns, hasData: false } : undefined;
}

/** Some programs end each line of a table with a semicolon, but their headers have no colons. */
function endsOpen(cells: readonly string[], delimiter: string): boolean {
  return cells.at(-1) === "" && (delimiter === "," || cells.length === 2 || cells.some((cell) => cell.includes(":")));
}

function isHeading(cell: string): boolean {
  return cell.length <= NAME_CHARS_MAX && HEADING.test(cell) && !FILE_PATH.test(cell);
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
    cells[cells.length - 1] += (index > 0 ? '"' : "") + (pieces[0] ?? "");
    for (const piece of pieces.slice(1)) cells.push(piece);
  }
  // Quotes inside a cell stay as they are written, so that masking finds the cell again.
  return cells.map((cell) => (cell.includes('"') ? cell.trim().replace(/^"|"$/g, "") : cell));
}
