/** Parses YAML and JSON files strictly, and explains the mistakes that people often make in them. */

import { legacyHookDecode } from "@exodus/bytes/encoding-lite.js";
import {
  type Document,
  isCollection,
  isPair,
  isScalar,
  isSeq,
  LineCounter,
  type Node,
  parseDocument,
  visit,
} from "yaml";
import { findLayoutTypo, VALUE_FIELDS } from "./layout.ts";

/** The size of the largest file that is read. */
export const FILE_BYTES_MAX = 4 * 1024 * 1024;

type Parsed = { document: Document; lineCounter: LineCounter };
/** A range of characters in a text. */
export type Span = readonly [from: number, to: number];

/** An error at one place in the text. */
export class TextError extends Error {
  readonly span: Span;

  constructor(message: string, span: Span) {
    super(message);
    this.span = span;
  }
}

const COMMENT = "// and /* do not start a comment: use #, or a description field";
const NO_BREAK_SPACE = "there is a no-break space: type a plain one";
const CURLY_QUOTES = "there are curly quotes: type straight ones";
const NEEDS_QUOTES = "a value that starts with * or @ needs quotes in YAML";
const SECOND_DOCUMENT = "a second document starts here, and a file holds only one";

/**
 * The likely causes of a syntax error, by what its line looks like. The parser's own message seldom names the cause.
 */
const CAUSES: readonly (readonly [line: RegExp, cause: string])[] = [
  [/^\s*```/, "this is a Markdown fence: remove it"],
  [/(^|\s)\/[/*]/, COMMENT],
  [/\u00a0/, NO_BREAK_SPACE],
  [/[:,[-]\s*[*@]/, NEEDS_QUOTES],
  [/^\s*-[^\s-]/, "an item of a list needs a space after the dash"],
  [/^\s*[\u2010-\u2015•]/, "an item of a list starts with a plain dash"],
];

/**
 * Parses a YAML or JSON file into plain data, or throws. In `textFields`, numbers and booleans stay as they were typed.
 */
export function parsePolicyText(bytes: Uint8Array, textFields: readonly unknown[] = []): unknown {
  const { document } = parseYaml(bytes);
  keepAsWritten(document, textFields);
  return document.toJS();
}

/** Parses a YAML or JSON file into a document that knows the position of each node, or throws. */
export function parseYaml(bytes: Uint8Array): Parsed {
  return parseYamlText(decodeText(bytes));
}

/** Decodes a file as UTF-8, or as its byte order mark says, and normalises its line endings. */
export function decodeText(bytes: Uint8Array): string {
  const text = legacyHookDecode(bytes).replace(/\r\n?/g, "\n");
  refuseUndecoded(text);
  return text;
}

/**
 * Parses YAML or JSON text, or throws. Unlike JSON.parse it refuses a repeated key, which would silently drop rules.
 */
export function parseYamlText(text: string): Parsed {
  refuseUndecoded(text);
  const lineCounter = new LineCounter();
  const document = parseDocument(text, { merge: true, stringKeys: true, prettyErrors: false, lineCounter });
  const [problem] = [...document.errors, ...document.warnings];
  if (problem) {
    const { line, col } = lineCounter.linePos(problem.pos[0]);
    const message = problem.code === "MULTIPLE_DOCS" ? SECOND_DOCUMENT : problem.message;
    const cause = CAUSES.find(([pattern]) => pattern.test(text.split("\n")[line - 1] ?? ""))?.[1];
    throw new TextError(`line ${line}, column ${col}: ${message}${cause ? ` (${cause})` : ""}`, problem.pos);
  }
  if (document.contents === null) throw new Error("it is empty");
  refuseLikelyMistakes(document, lineCounter, text);
  return { document, lineCounter };
}

function refuseUndecoded(text: string): void {
  const at = text.search(/[\uFFFD\0]/);
  if (at === -1) return;
  const line = text.slice(0, at).split("\n").length;
  throw new TextError(`line ${line} is not UTF-8 text. Save the file as UTF-8.`, [at, at + 1]);
}

/** Inside these fields `007` and `1.10` are text, which reading them as numbers would change. */
function keepAsWritten(document: Document, fields: readonly unknown[]): void {
  visit(document, {
    Scalar(_key, scalar, path) {
      const owners = path.filter(isPair).map(({ key }) => (isScalar(key) ? key.value : undefined));
      const field = owners.at(isSeq(path.at(-1)) ? -1 : -2);
      if (["number", "boolean"].includes(typeof scalar.value) && fields.includes(field)) scalar.value = scalar.source;
    },
  });
}

/** Refuses valid YAML that cannot be what was meant, since it would give a rule that never fires. */
function refuseLikelyMistakes(document: Document, lineCounter: LineCounter, text: string): void {
  function refuse(node: Node, cause: string | undefined): void {
    const [from = 0, to = 0] = node.range ?? [];
    if (cause) throw new TextError(`line ${lineCounter.linePos(from).line}: ${cause}`, [from, to]);
  }
  visit(document, {
    Alias: (_key, alias) => refuse(alias, alias.resolve(document) ? undefined : NEEDS_QUOTES),
    Scalar(_key, scalar, path) {
      if (scalar.type !== "PLAIN" || typeof scalar.value !== "string") return;
      const key = path.findLast(isPair)?.key;
      const isBracketed = path.some((node) => isCollection(node) && node.flow);
      refuse(scalar, likelyMistake(scalar.value, isScalar(key) ? key.value : undefined, isBracketed));
    },
  });
  const typo = findLayoutTypo(document, text);
  if (typo) refuse(typo.scalar, typo.message);
}

function likelyMistake(unquoted: string, field: unknown, isBracketed: boolean): string | undefined {
  if (isBracketed && /(^|\s)\/[/*]/.test(unquoted)) return COMMENT;
  if (field === "description" || field === "message") return undefined;
  if (/^[“”„‘’]/.test(unquoted)) return CURLY_QUOTES;
  if (/(^|:)\u00a0/.test(unquoted)) return NO_BREAK_SPACE;
  if (VALUE_FIELDS.has(field) && /^(yes|no|on|off)$/i.test(unquoted)) {
    return `${unquoted} is a boolean in YAML 1.1 and a word in 1.2: write true or false, or put it in quotes`;
  }
  return undefined;
}
