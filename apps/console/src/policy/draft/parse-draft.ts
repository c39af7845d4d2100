/** Parses the text of the draft. */

import { parseYamlText, type Span, TextError } from "@headgate/policy/file";
import { type Document, isScalar, visit } from "yaml";

export type ParsedDraft =
  | { readonly kind: "read"; readonly document: Document; readonly json: string }
  | { readonly kind: "unreadable"; readonly message: string; readonly span: Span };

/** Parses a draft as `headgate policy put` parses a file. The server then decides whether it is a valid policy. */
export function parseDraft(text: string): ParsedDraft {
  try {
    const { document } = parseYamlText(text);
    refuseNonJsonValues(document);
    return { kind: "read", document, json: JSON.stringify(document.toJS()) };
  } catch (error) {
    if (!(error instanceof Error)) throw error;
    const message = error.message.replace(/^line \d+(, column \d+)?: /, "");
    return { kind: "unreadable", message, span: error instanceof TextError ? error.span : [0, 0] };
  }
}

/**
 * Refuses values that JSON does not have, as the command does. They would reach the server as other values: `.inf`, for
 * example, would become null and so the default.
 */
function refuseNonJsonValues(document: Document): void {
  visit(document, {
    Node(_key, node) {
      const isNotFinite = isScalar(node) && typeof node.value === "number" && !Number.isFinite(node.value);
      if (!isNotFinite && !/:(binary|timestamp|set|omap)$/.test(node.tag ?? "")) return;
      const [from = 0, to = 0] = node.range ?? [];
      throw new TextError("a policy cannot hold this value: if it is text, put it in quotes", [from, to]);
    },
  });
}
