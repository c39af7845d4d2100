/** Formats a stored policy as YAML for the editor. */

import { escapeOf, UNPRINTABLE } from "@headgate/common/invisible-characters";
import { quoteAmbiguousText } from "@headgate/policy/file";
import { Document, isCollection, isMap, isNode, isScalar, isSeq, visit } from "yaml";
import { type JsonSchema, schemaBelow } from "./json-schema.ts";

/** These fields are shown even with their default value, which a reader should not have to know. */
const ALWAYS_SHOWN = ["mode", "action"];
const FLOW_CHARS_MAX = 80;
/** The strings that need no quotes. Any other gets double quotes, the only kind that can contain an escape. */
const PLAIN = /^[a-z](?!.*\s\/[/*])[ -~]*$/i;

/** Formats a policy without the fields that only repeat their defaults. The text means exactly the same policy. */
export function formatPolicy(policy: unknown, schema: JsonSchema): string {
  // `compat` quotes "no" and "off", which older readers take for booleans.
  const document = new Document(withoutDefaults(policy, schema), { compat: "yaml-1.1", aliasDuplicateObjects: false });
  visit(document, {
    Scalar(_key, scalar) {
      if (typeof scalar.value === "string" && !PLAIN.test(scalar.value)) scalar.type = "QUOTE_DOUBLE";
    },
    Seq(_key, list) {
      list.flow = list.items.every(isScalar) && list.items.join(", ").length <= FLOW_CHARS_MAX;
    },
  });
  quoteAmbiguousText(document);
  spaceOut(document);
  return document
    .toString({ doubleQuotedAsJSON: true, lineWidth: 0, flowCollectionPadding: false })
    .split("\n")
    .map((line) => line.replace(UNPRINTABLE, escapeOf).replaceAll("\uFFFD", escapeOf))
    .join("\n");
}

function withoutDefaults(value: unknown, schema: JsonSchema): unknown {
  if (Array.isArray(value)) return value.map((item, index) => withoutDefaults(item, schemaBelow(schema, index)));
  if (typeof value !== "object" || value === null) return value;
  const entries = Object.entries(value).flatMap(([key, field]) => {
    const below = schemaBelow(schema, key);
    const kept = withoutDefaults(field, below);
    const isDefault = JSON.stringify(kept) === JSON.stringify(below.default) && !ALWAYS_SHOWN.includes(key);
    return isDefault ? [] : [[key, kept]];
  });
  return Object.fromEntries(entries);
}

/** Puts an empty line before each section, and between the entries of a list of sections. */
function spaceOut({ contents }: Document): void {
  if (!isMap(contents)) return;
  for (const { key, value } of contents.items.slice(1)) {
    if (isNode(key) && isCollection(value)) key.spaceBefore = true;
    for (const entry of isSeq(value) ? value.items.slice(1) : []) if (isMap(entry)) entry.spaceBefore = true;
  }
}
