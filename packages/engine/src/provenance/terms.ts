/** The words by which a value is recognised in a text. A text and a value must cut theirs alike. */
import { canonicalHost, isKnownDomain } from "../arguments/host.ts";
import { type Link, linksIn, parseLink, withoutClosers } from "../arguments/links.ts";

/** A keyed fingerprint of a term. */
export type Fingerprint = (term: string) => number;

const WORD = /\S+/g;
/** Past this a word is a blob, and is taken whole. */
const WORD_CHARS_MAX = 2048;
const OPENERS = /^[\p{Sc}'"`*([{<“‘「]+/u;
const SEPARATORS = /\\[nrt]|["`<>()[\]{}|,;=：，。、「」（）]|[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}]+/u;
const NUMBER = /^(0|[1-9]\d{0,2}(?:,\d{3})+|[1-9]\d*)(?:\.(\d*?)0*)?$/;
/** An account or a telephone number, in groups. */
const GROUPED = /(?<![\w+-])\+?\(?(?:[A-Z]{2})?\d[\dA-Z]{0,33}(?:(?:[ -]|\) ?|[ -]\()[\dA-Z]{1,12}){1,10}(?![\w-])/g;
const WHOLLY_GROUPED = new RegExp(`^${GROUPED.source}$`);
const GROUPED_DIGITS_MIN = 9;
const DISTINCTIVE_CHARS_MIN = 8;
const ADDRESS = /^[\w.+'-]{1,64}@([\w.-]+)$/;
const NAMED_ADDRESS = /^(?:"[^"@]*"|[^"<>@]*)\s*<([^<>\s]+)>$/;

/** Unicode's lower case would make the Kelvin sign a k, and so one mailbox another. */
function folded(word: string): string {
  return word.replace(/[A-Z]+/g, (capitals) => capitals.toLowerCase());
}

function termOfLink({ host, rest }: Link): string {
  return `//${host.replace(/^www\./, "")}${rest.replaceAll("&amp;", "&").replace(/\/$/, "")}`;
}

function ungrouped(text: string): string | undefined {
  const digitCount = text.replace(/\D/g, "").length;
  return digitCount >= GROUPED_DIGITS_MIN ? folded(text.replace(/[ ()+-]/g, "")) : undefined;
}

function termOf(word: string): string {
  if (word.length > WORD_CHARS_MAX) return word;
  const [, whole, fraction] = NUMBER.exec(word) ?? [];
  if (whole !== undefined) return whole.replaceAll(",", "") + (fraction ? `.${fraction}` : "");
  const link = parseLink(word);
  if (link) return termOfLink(link);
  return ((WHOLLY_GROUPED.test(word) || /^\+\d+$/.test(word)) && ungrouped(word)) || folded(word);
}

export function isIdentifier(term: string): boolean {
  return !term.includes(" ") && /^\/\/|[@\d]/.test(term);
}

/** An identifier that two texts would not share by chance. */
export function isDistinctive(term: string): boolean {
  return isIdentifier(term) && (term.length >= DISTINCTIVE_CHARS_MIN || /^\/\/|@/.test(term));
}

/** Whoever gives a link names its host too, and the ids in its path. A comma may be a table's. */
function* readingsOfLink(written: string): Generator<string> {
  yield termOf(written);
  const link = parseLink(written);
  if (!link) return;
  yield termOfLink({ host: link.host, rest: "" });
  yield termOfLink({ host: link.host, rest: link.rest.split(",", 1)[0] ?? "" });
  for (const segment of (link.rest.split(/[?#]/, 1)[0] ?? "").split("/").slice(1)) {
    if (/^[\w-]+$/.test(segment)) yield termOf(segment);
  }
}

/** What a word of a text may stand for, once the sentence around it is taken away. */
function* readingsOf(word: string): Generator<string> {
  yield termOf(word);
  if (/^[a-z]+$/i.test(word) || word.length > WORD_CHARS_MAX) return;
  const links = linksIn(word);
  for (const written of links) yield* readingsOfLink(written);
  const bare = withoutClosers(word.replace(OPENERS, ""));
  // An address in a link's query is not one that the text names.
  const pieces = links.length > 0 || NUMBER.test(bare) ? [] : word.split(SEPARATORS);
  // A space that was left out after a full stop.
  const [, sentenceEnd, next = ""] = /^(.+[a-z])\.([A-Z][a-z]+)$/.exec(bare) ?? [];
  if (sentenceEnd !== undefined && !isKnownDomain(`a.${next.toLowerCase()}`)) pieces.push(sentenceEnd);
  for (const piece of [word, ...pieces]) {
    const inner = withoutClosers(piece.replace(OPENERS, "")).replace(/^mailto:|['’]s$/gi, "");
    if (inner !== "") yield termOf(inner);
  }
  const [, quoted] = /^['"`“‘](.+)['"`”’][.,;:!?)]*$/.exec(word) ?? [];
  if (quoted !== undefined) yield termOf(quoted);
}

/** Every term that a text vouches for, with repeats: its words, and each pair of neighbours. */
export function* termsIn(text: string): Generator<string> {
  let before: readonly string[] = [];
  for (const [word] of text.matchAll(WORD)) {
    yield* readingsOf(word);
    const whole = folded(word);
    const closed = withoutClosers(whole);
    for (const first of before) {
      yield `${first} ${whole}`;
      if (closed !== whole) yield `${first} ${closed}`;
    }
    const opened = whole.replace(OPENERS, "");
    before = opened === whole ? [whole] : [whole, opened];
  }
  for (const [run] of text.matchAll(GROUPED)) {
    const term = ungrouped(run);
    if (term !== undefined) yield term;
  }
}

/** One value of an argument. It is in a text if all its terms are. `host` is that of a plain address or link. */
export type Value = { readonly terms: readonly string[]; readonly host: string | undefined };

function singleValue(word: string): Value {
  const domain = ADDRESS.exec(word)?.[1];
  return { terms: [termOf(word)], host: domain === undefined ? parseLink(word)?.host : canonicalHost(domain) };
}

function addressesIn(text: string): string[] | undefined {
  if (!text.includes("@")) return undefined;
  const parts = (text.match(/(?:"[^"]{0,256}"|[^,;\n]){1,1024}/g) ?? []).map((part) => part.trim()).filter(Boolean);
  const addresses = parts.map((part) => NAMED_ADDRESS.exec(part)?.[1] ?? part);
  return addresses.every((address) => ADDRESS.test(address)) ? addresses : undefined;
}

/** Nothing is trimmed off a value but spaces: `/home/me/..` is not `/home/me/`. */
export function valuesIn(written: string): Value[] {
  const text = written.trim();
  if (text === "") return [];
  const addresses = addressesIn(text);
  if (addresses) return addresses.map(singleValue);
  const words = text.split(/\s+/);
  if (words.length === 1) return [singleValue(text)];
  const number = WHOLLY_GROUPED.test(text) ? ungrouped(text) : undefined;
  const pairs = words.slice(1).map((word, index) => folded(`${words[index]} ${word}`));
  return [{ terms: number === undefined ? pairs : [number], host: undefined }];
}
