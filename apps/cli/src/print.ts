/** Prints YAML, tables and times. */

import { printLines, printTable } from "@headgate/common/terminal";
import { Document, visit } from "yaml";

type Columns<Item> = Readonly<Record<string, (item: Item) => string | number | null | undefined>>;

export function printYaml(value: unknown): void {
  // `compat` quotes "no" and "off", which older readers take for booleans.
  const document = new Document(value, { compat: "yaml-1.1" });
  visit(document, {
    Scalar(_key, scalar) {
      // Only double quotes can hold an escape.
      if (typeof scalar.value === "string" && /[^ -~]/.test(scalar.value)) scalar.type = "QUOTE_DOUBLE";
    },
  });
  printLines(document.toString({ doubleQuotedAsJSON: true, lineWidth: 0 }).trimEnd().split("\n"));
}

export function timeOf(epochSeconds: number): string {
  return `${new Date(epochSeconds * 1000).toISOString().slice(0, 19)}Z`;
}

/** Prints a table with a row for each item. Each column is its heading and how to get its cell, and null is left blank. */
export function printColumns<Item>(items: readonly Item[], columns: Columns<Item>): void {
  const rows = items.map((item) => Object.values(columns).map((cellOf) => String(cellOf(item) ?? "")));
  printTable(Object.keys(columns), rows);
}
