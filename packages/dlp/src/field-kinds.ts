/** Tells what kind of data a field has from its name: a key, a column header or the words before a value. */

import { asciiTable } from "./matches.ts";
import { ESCAPED_STYLE } from "./read/encodings.ts";
import { plainText } from "./read/terminal.ts";
import { NEUTRAL_SUFFIXES, NON_PERSON_WORDS, VOCABULARY } from "./vocabulary.ts";

/** What a field's name says that its value is. */
export type FieldKind = keyof typeof VOCABULARY;

export const NAME_CHARS_MAX = 64;
const PHRASE_WORDS_MAX = 3;
const INDENT_CHARS_MIN = 3;
const CACHED_MAX = 10_000;

const wordsOf = (list: string): string[] => list.match(/\S+/g) ?? [];
const isFieldKind = (name: string): name is FieldKind => name in VOCABULARY;
const neutralSuffixes = new Set(wordsOf(NEUTRAL_SUFFIXES));
const nonPersonWords = new Set(wordsOf(NON_PERSON_WORDS));
const phrases = new Map<string, FieldKind>();
for (const kind of Object.keys(VOCABULARY).filter(isFieldKind)) {
  for (const phrase of wordsOf(VOCABULARY[kind])) {
    for (const form of [phrase, phrase.endsWith("ss") ? `${phrase}es` : `${phrase}s`]) phrases.set(form, kind);
  }
}

const WORD = /[A-Z]{2,}s(?![a-z])|[A-Z]?[a-z]+|[A-Z]+(?![a-z])/g;
/**
 * Parts of a name that do not change its meaning, as in "SSN (primary)", "Driver's", "S.S.N." and Salesforce's
 * "SSN__c".
 */
const DECORATION = /\([^()]*\)\s*$|'(?=s\b)|(?<=\b[A-Z])\.|__c$/g;
const TEST_RESULT = /(?:^|[ -])(?:PASS|Pass)$/;
/** In an environment, `STRIPE_KEY` is a credential. Elsewhere most keys are those of maps and caches. */
const KEY_VARIABLE =
  /[A-Z\d](?<!PUBLIC|PUB|PUBLISHABLE|SITE|CACHE|IDEMPOTENCY|PARTITION|SORT|OBJECT|GPG|PGP|ANON)_KEY$/;
const RUN_TOGETHER = /(?:ssn|password|passwd|passphrase|secret|apikey|token)$/;
const cache = new Map<string, FieldKind | undefined>();

/** The kind that a field's name stands for, if it is in the vocabulary. Results are cached. */
export function kindOfName(key: string): FieldKind | undefined {
  const tail = key.length > NAME_CHARS_MAX ? key.slice(-NAME_CHARS_MAX) : key;
  const cached = cache.get(tail);
  if (cached !== undefined || cache.has(tail)) return cached;
  if (cache.size === CACHED_MAX) cache.clear();
  const kind = classify(tail);
  // The key is copied, because a slice would keep the whole output that it was cut from in memory.
  cache.set(Buffer.from(tail).toString(), kind);
  return kind;
}

function classify(key: string): FieldKind | undefined {
  const plain = plainText(key.includes("[") ? key.replace(ESCAPED_STYLE, "") : key);
  if (TEST_RESULT.test(plain)) return undefined;
  const words = (plain.replace(DECORATION, "").match(WORD) ?? []).map((word) => word.toLowerCase());
  if (words.length === 0) return /^\d+$/.test(plain) ? "value" : undefined;
  for (; words.length > 0; words.pop()) {
    const kind = lookUp(words);
    const previous = words.at(-2) ?? "";
    if (kind === "name" && nonPersonWords.has(previous)) return undefined;
    if (kind === "id" && phrases.get(previous) === "reference") return "reference";
    if (kind === "fieldName" && KEY_VARIABLE.test(plain)) return "token";
    if (kind === "taxId" && words.includes("ssn")) return "ssn";
    if (kind !== undefined) return kind;
    if (!neutralSuffixes.has(words.at(-1) ?? ""))
      return words.includes("ssn") && !plain.includes(" ") ? "ssnHint" : undefined;
  }
  return "value";
}

function lookUp(words: readonly string[]): FieldKind | undefined {
  let kind: FieldKind | undefined;
  let phrase = "";
  for (let count = 1; count <= Math.min(PHRASE_WORDS_MAX, words.length); count++) {
    phrase = words[words.length - count] + phrase;
    kind = phrases.get(phrase) ?? kind;
  }
  return kind ?? phrases.get(RUN_TOGETHER.exec(words.at(-1) ?? "")?.[0] ?? "");
}

/** The kind of a key that is nested under another: `card.number` is a card, and `paging.token` is a cursor. */
export function kindWithin(outer: FieldKind | undefined, inner: FieldKind | undefined): FieldKind | undefined {
  if (inner === "fieldName" && outer === "secret") return "token";
  return inner === "value" || (inner === "token" && outer === "cursor") ? outer : inner;
}

const IN_NAME = asciiTable(/[\w .'-]/);
const AFTER_NAME = asciiTable(/[ \t:=#>."'*`([\]-]/);

/** The kind of the field name that ends right before `index` on its line, as in "Order #" or `"id": "`. */
export function kindBefore(text: string, index: number): FieldKind | undefined {
  const first = Math.max(0, index - NAME_CHARS_MAX);
  let end = index;
  while (end > first && AFTER_NAME[text.charCodeAt(end - 1)]) end--;
  let start = end;
  // A run of spaces separates a key from the prefix of its line.
  for (let spaces = 0; start > first && spaces < INDENT_CHARS_MIN && IN_NAME[text.charCodeAt(start - 1)]; start--) {
    spaces = text[start - 1] === " " ? spaces + 1 : 0;
  }
  const words = text.slice(start, end);
  return /[A-Za-z]\d?$/.test(words) ? kindOfName(words) : undefined;
}

/** Receives named fields, grouped by the record (an object, a row, a run of lines) that they belong to. */
export interface FieldSink<Record> {
  openRecord(): Record;
  /** In running text, `value` is only as much as a detector needs to see, and `readWhole` gives all of it. */
  field(record: Record, kind: FieldKind, value: string, readWhole?: () => string): void;
  closeRecord(record: Record): void;
}
