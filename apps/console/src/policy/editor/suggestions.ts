/** Autocompletion for the policy editor, from the policy's JSON Schema. */

import type { Completion } from "@codemirror/autocomplete";
import { type Document, isMap, isPair, isScalar, isSeq, parseDocument, visit, type YAMLMap } from "yaml";
import { formsOf, type JsonSchema, type Step, schemaBelow } from "../draft/json-schema.ts";

/** This replaces the word at the cursor, so that the parser can say where in the policy the cursor is. */
const CURSOR_MARKER = "headgate0cursor";

type Cursor = { readonly steps: readonly Step[]; readonly keyOf: YAMLMap | null };

/** Lists the field names or values that may go between the text before the cursor and the text after it. */
export function suggestionsAt(before: string, after: string, schema: JsonSchema): Completion[] {
  const line = before.slice(before.lastIndexOf("\n") + 1);
  const hasColon = /^["']?\s*:/.test(after);
  const ending = /^\s*(- +)*$/.test(line) && !hasColon ? ": " : "";
  const document = parseDocument(before + CURSOR_MARKER + ending + after);
  const cursor = findCursor(document);
  if (!cursor) return [];
  const here = cursor.steps.reduce(schemaBelow, schema);
  const fields = formsOf(here).find((form) => form.properties)?.properties;
  if (!fields) return valuesOf(here, cursor.steps, document);
  const { keyOf } = cursor;
  if (!keyOf) return [];
  const isBare = !hasColon && !/["']$/.test(before);
  return Object.entries(fields)
    .filter(([name]) => !keyOf.has(name))
    .map(([label, { description }]) => ({ label, detail: description, apply: isBare ? `${label}: ` : label }));
}

function findCursor(document: Document): Cursor | null {
  let cursor: Cursor | null = null;
  visit(document, {
    Scalar(role, scalar, ancestors) {
      if (scalar.value !== CURSOR_MARKER) return undefined;
      const line = role === "key" ? ancestors.slice(0, -1) : [...ancestors, scalar];
      const steps = line.flatMap((node, index): Step[] => {
        if (isSeq(node)) return [node.items.indexOf(line[index + 1])];
        return isPair(node) ? [String(node.key)] : [];
      });
      const owner = line.at(-1);
      cursor = { steps, keyOf: isMap(owner) ? owner : null };
      return visit.BREAK;
    },
  });
  return cursor;
}

function valuesOf(schema: JsonSchema, steps: readonly Step[], document: Document): Completion[] {
  const apps = document.get("apps");
  const field = steps.findLast((step) => typeof step === "string");
  if (field === "apps" && steps[0] !== "apps" && isMap(apps))
    return apps.items.flatMap(({ key }) =>
      isScalar(key) ? { label: String(key.value), detail: "An app of this policy" } : [],
    );
  return formsOf(schema)
    .flatMap((form) => form.enum ?? ([form.type].flat().includes("boolean") ? ["true", "false"] : []))
    .map((label) => (label === String(schema.default) ? { label, detail: "The default" } : { label }));
}
