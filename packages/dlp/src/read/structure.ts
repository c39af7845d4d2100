/** Walks a parsed literal, and works out which key or column header names each value. */

import { type FieldKind, type FieldSink, kindOfName, kindWithin } from "../field-kinds.ts";
import type { Entries, Literal } from "./literal.ts";

type Columns = readonly (FieldKind | undefined)[];
/** Receives the parts of a literal that the detectors search. */
export type Visitor = {
  text(text: string, kind: FieldKind | undefined): void;
  /** Receives a list of strings with an option among them, which may be a command's arguments. */
  command(items: readonly string[]): void;
};

const HEADER_KEY = /^(?:col(?:umn)?s|column_?(?:names|info|headers|metadata)|head(?:ers?|ings)|fields|row_?type)$/i;
const SCHEMA_KEY = /^(?:schema|manifest|meta|(?:result_?set_?)?meta_?data)$/i;
const SCHEMA_DEPTH_MAX = 2;
/** An object under one of these goes on describing the record around it. */
const PARTS = new Set<FieldKind | undefined>([
  "group",
  "name",
  "email",
  "phone",
  "address",
  "homeAddress",
  "birthDate",
  "bankAccount",
]);

/** Passes every key and scalar to `visit`, and each scalar that a key, a header or a field name describes to `sink`. */
export function readStructure<Record>(
  literal: Literal,
  kind: FieldKind | undefined,
  sink: FieldSink<Record>,
  visit: Visitor,
): void {
  const record = sink.openRecord();
  new Walker(sink, visit).walk(literal, kind, record, undefined);
  sink.closeRecord(record);
}

class Walker<Record> {
  readonly #sink: FieldSink<Record>;
  readonly #visit: Visitor;

  constructor(sink: FieldSink<Record>, visit: Visitor) {
    this.#sink = sink;
    this.#visit = visit;
  }

  walk(literal: Literal, kind: FieldKind | undefined, record: Record, columns: Columns | undefined): void {
    if (typeof literal === "string") {
      if (kind !== undefined) this.#sink.field(record, kind, literal);
      this.#visit.text(literal, kind);
    } else if (Array.isArray(literal)) this.#list(literal, kind, record, columns);
    else this.#object(literal, kind, record, columns);
  }

  #list(items: Literal[], kind: FieldKind | undefined, record: Record, columns: Columns | undefined): void {
    const [first, second] = items;
    if (Array.isArray(first)) {
      let header = columns;
      for (const item of items) {
        // A sheet may have a title or a note above its header.
        if (columns === undefined && Array.isArray(item) && item.length > (header?.length ?? 0)) {
          header = columnsOf(item) ?? header;
        }
        this.walk(item, kind, record, header);
      }
      return;
    }
    if (items.some(isOption) && items.every((item) => typeof item === "string")) this.#visit.command(items);
    // Two items may be a name and its value, whatever else they are.
    const named = items.length === 2 && typeof first === "string" ? kindOfName(first) : undefined;
    if (named !== undefined && typeof second === "string") this.#sink.field(record, named, second);

    if (columns === undefined || !isRow(items, columns)) {
      for (const item of items) this.walk(item, kind, record, columns);
      return;
    }
    const row = this.#sink.openRecord();
    for (const [index, cell] of items.entries()) this.walk(cell, columns[index] ?? kind, row, columns);
    this.#sink.closeRecord(row);
  }

  #object(entries: Entries, kind: FieldKind | undefined, outer: Record, outerColumns: Columns | undefined): void {
    const kinds = entries.keys.map(kindOfName);
    const named = kinds.includes("value") ? fieldNameOf(entries, kinds) : undefined;
    const isPart = named !== undefined || PARTS.has(kind) || kinds.every((inner) => inner === "value");
    const record = isPart ? outer : this.#sink.openRecord();
    const columns = headerOf(entries, 0) ?? outerColumns;
    for (const [index, value] of entries.values.entries()) {
      const key = entries.keys[index] ?? "";
      this.#visit.text(key, undefined);
      const inner = kind === "name" && /^(?:first|last|given|family)$/.test(key) ? "personName" : kinds[index];
      this.walk(value, kindWithin(named ?? kind, inner), record, columns);
    }
    if (!isPart) this.#sink.closeRecord(record);
  }
}

function isOption(item: Literal): boolean {
  return typeof item === "string" && item.startsWith("-") && /^--?[A-Za-z]/.test(item);
}

/** A spreadsheet leaves out the empty cells that end a row, so a row of scalars may be short. */
function isRow(items: readonly Literal[], columns: Columns): boolean {
  return items.length === columns.length || (items.length < columns.length && typeof items[0] === "string");
}

/** The kind that an object such as `{"name": "ssn", "value": …}` gives to its value. */
function fieldNameOf(entries: Entries, kinds: Columns): FieldKind | undefined {
  for (const [index, value] of entries.values.entries()) {
    const names = kinds[index] === "name" || kinds[index] === "fieldName" || kinds[index] === "group";
    const kind = (names || entries.keys[index] === "type") && typeof value === "string" ? kindOfName(value) : undefined;
    if (kind !== undefined && kind !== "value" && kind !== "group") return kind;
  }
  return undefined;
}

function headerOf({ keys, values }: Entries, depth: number): Columns | undefined {
  for (const [index, value] of values.entries()) {
    if (typeof value === "string") continue;
    const key = keys[index] ?? "";
    let columns: Columns | undefined;
    if (Array.isArray(value)) columns = HEADER_KEY.test(key) || SCHEMA_KEY.test(key) ? columnsOf(value) : undefined;
    else if (depth < SCHEMA_DEPTH_MAX && SCHEMA_KEY.test(key)) columns = headerOf(value, depth + 1);
    if (columns !== undefined) return columns;
  }
  return undefined;
}

function columnsOf(header: readonly Literal[]): Columns | undefined {
  const columns = header.map((column) => {
    const name = typeof column === "string" || Array.isArray(column) ? column : nameOf(column);
    const kind = typeof name === "string" ? kindOfName(name) : undefined;
    return kind === "value" ? undefined : kind;
  });
  return columns.some((kind) => kind !== undefined) ? columns : undefined;
}

function nameOf({ keys, values }: Entries): Literal | undefined {
  return values[keys.findIndex((key) => /^(?:(?:column_?)?name|label|title|field)$/i.test(key))];
}
