/** Prints YAML and times. */

import { printLines } from "@headgate/common/terminal";
import { Document, visit } from "yaml";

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
