import { asciiTable } from "./matches.ts";
import { WRITTEN_STYLE } from "./read/encodings.ts";
import { plainText } from "./read/terminal.ts";
import { FILLERS, THINGS, VOCABULARY } from "./vocabulary.ts";

/** What a key, a column header or the words before a value say that the value is. */
export type Label = keyof typeof VOCABULARY;

export const LABEL_CHARS_MAX = 64;
const PHRASE_WORDS_MAX = 3;
const INDENT_CHARS_MIN = 3;
const CACHED_MAX = 10_000;

const wordsOf = (list: string): string[] => list.match(/\S+/g) ?? [];
const isLabel = (name: string): name is Label => name in VOCABULARY;
const fillers = new Set(wordsOf(FILLERS));
const things = new Set(wordsOf(THINGS));
const phrases = new Map<string, Label>();
for (const label of Object.keys(VOCABULARY).filter(isLabel)) {
  for (const phrase of wordsOf(VOCABULARY[label])) {
    for (const form of [phrase, phrase.endsWith("ss") ? `${phrase}es` : `${phrase}s`]) phrases.set(form, label);
  }
}

const WORD = /[A-Z]{2,}s(?![a-z])|[A-Z]?[a-z]+|[A-Z]+(?![a-z])/g;
/** "SSN (primary)", "Driver's", "S.S.N." and Salesforce's "SSN__c". */
const DECORATION = /\([^()]*\)\s*$|'(?=s\b)|(?<=\b[A-Z])\.|__c$/g;
const TEST_RESULT = /(?:^|[ -])(?:PASS|Pass)$/;
/** In an environment, `STRIPE_KEY` is a credential. Elsewhere most keys are those of maps and caches. */
const KEY_VARIABLE =
  /[A-Z\d](?<!PUBLIC|PUB|PUBLISHABLE|SITE|CACHE|IDEMPOTENCY|PARTITION|SORT|OBJECT|GPG|PGP|ANON)_KEY$/;
const RUN_TOGETHER = /(?:ssn|password|passwd|passphrase|secret|apikey|token)$/;
const cache = new Map<string, Label | undefined>();

export function labelOf(key: string): Label | undefined {
  const tail = key.length > LABEL_CHARS_MAX ? key.slice(-LABEL_CHARS_MAX) : key;
  const cached = cache.get(tail);
  if (cached !== undefined || cache.has(tail)) return cached;
  if (cache.size === CACHED_MAX) cache.clear();
  const label = classify(tail);
  // A slice would keep the whole output it was cut from alive.
  cache.set(Buffer.from(tail).toString(), label);
  return label;
}

function classify(key: string): Label | undefined {
  const plain = plainText(key.includes("[") ? key.replace(WRITTEN_STYLE, "") : key);
  if (TEST_RESULT.test(plain)) return undefined;
  const words = (plain.replace(DECORATION, "").match(WORD) ?? []).map((word) => word.toLowerCase());
  if (words.length === 0) return /^\d+$/.test(plain) ? "value" : undefined;
  for (; words.length > 0; words.pop()) {
    const label = lookUp(words);
    const previous = words.at(-2) ?? "";
    if (label === "name" && things.has(previous)) return undefined;
    if (label === "id" && phrases.get(previous) === "reference") return "reference";
    if (label === "fieldName" && KEY_VARIABLE.test(plain)) return "token";
    if (label === "taxId" && words.includes("ssn")) return "ssn";
    if (label !== undefined) return label;
    if (!fillers.has(words.at(-1) ?? "")) return words.includes("ssn") && !plain.includes(" ") ? "ssnHint" : undefined;
  }
  return "value";
}

function lookUp(words: readonly string[]): Label | undefined {
  let label: Label | undefined;
  let phrase = "";
  for (let count = 1; count <= Math.min(PHRASE_WORDS_MAX, words.length); count++) {
    phrase = words[words.length - count] + phrase;
    label = phrases.get(phrase) ?? label;
  }
  return label ?? phrases.get(RUN_TOGETHER.exec(words.at(-1) ?? "")?.[0] ?? "");
}

/** The label of a key that sits under another: `card.number` is a card, and `paging.token` a cursor. */
export function labelWithin(outer: Label | undefined, inner: Label | undefined): Label | undefined {
  if (inner === "fieldName" && outer === "secret") return "token";
  return inner === "value" || (inner === "token" && outer === "cursor") ? outer : inner;
}

const IN_LABEL = asciiTable(/[\w .'-]/);
const AFTER_LABEL = asciiTable(/[ \t:=#>."'*`([\]-]/);

/** The label that stands right before `index` on its line, as in "Order #" or `"id": "`. */
export function labelBefore(text: string, index: number): Label | undefined {
  const first = Math.max(0, index - LABEL_CHARS_MAX);
  let end = index;
  while (end > first && AFTER_LABEL[text.charCodeAt(end - 1)]) end--;
  let start = end;
  // An indentation parts a key from the prefix of its line.
  for (let spaces = 0; start > first && spaces < INDENT_CHARS_MIN && IN_LABEL[text.charCodeAt(start - 1)]; start--) {
    spaces = text[start - 1] === " " ? spaces + 1 : 0;
  }
  const words = text.slice(start, end);
  return /[A-Za-z]\d?$/.test(words) ? labelOf(words) : undefined;
}
