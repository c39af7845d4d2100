import { parseYamlText, TextError } from "@headgate/policy/file";
import { type Document, isScalar, visit } from "yaml";

export type Span = readonly [from: number, to: number];

export type Reading =
  | { readonly kind: "read"; readonly document: Document; readonly json: string }
  | { readonly kind: "unreadable"; readonly message: string; readonly span: Span };

/** As `headgate policy put` reads a file. Whether it is a policy is for the server to say. */
export function readDraft(text: string): Reading {
  try {
    const { document } = parseYamlText(text);
    refuseWhatJsonLacks(document);
    return { kind: "read", document, json: JSON.stringify(document.toJS()) };
  } catch (error) {
    if (!(error instanceof Error)) throw error;
    const message = error.message.replace(/^line \d+(, column \d+)?: /, "");
    return { kind: "unreadable", message, span: error instanceof TextError ? error.span : [0, 0] };
  }
}

/** The command refuses these. On their way to the server they would become other values: `.inf` null, so the default. */
function refuseWhatJsonLacks(document: Document): void {
  visit(document, {
    Node(_key, node) {
      const isEndless = isScalar(node) && typeof node.value === "number" && !Number.isFinite(node.value);
      if (!isEndless && !/:(binary|timestamp|set|omap)$/.test(node.tag ?? "")) return;
      const [from = 0, to = 0] = node.range ?? [];
      throw new TextError("a policy cannot hold this value: if it is text, put it in quotes", [from, to]);
    },
  });
}
