/** Splits a text into terms. A value counts as coming from the text if the text has all of the value's terms. */

import { isKnownDomain } from "../arguments/host.ts";
import { parseLink, possibleLinksIn, withoutClosers } from "../arguments/links.ts";
import { MARK, UNSPACED_LETTER } from "../arguments/prose.ts";
import { folded, GROUPED, NUMBER, termOf, termOfGrouped, termOfHost, termOfLink, WORD_CHARS_MAX } from "./terms.ts";

const OPENERS = new RegExp(String.raw`^(?:\w{1,32}=(?=['"“‘]))?(?:[\p{Sc}'"\x60*([{<]|${MARK})+`, "u");
const SEPARATORS = /\\[nrt]|["`<>()[\]{}|,;=\p{Sc}]|:(?=[^\s:]{1,64}@)/u;
/** These characters end a link or an address without a space. An apostrophe and a hyphen can be parts of names. */
const BREAKS = new RegExp(String.raw`(?:(?![’‐‑])${MARK}|${UNSPACED_LETTER}|\p{Bidi_Control}|[＜＞｜～→⇒])+`, "u");
const LINK_START = /(?<![ -~])(?=https?:\/\/)/;
/** A value may itself end like a sentence, as `Inc.` does. */
const OWN_CLOSERS_MAX = 2;
/** An amount and its currency may follow an account. */
const STRAY_GROUPS_MAX = 2;

/** The word with its closing punctuation taken off, and with the first marks of that left on. */
function closings(word: string): string[] {
  const bare = withoutClosers(word);
  const keptCount = Math.min(OWN_CLOSERS_MAX, word.length - bare.length);
  const kept = Array.from({ length: keptCount }, (_, index) => word.slice(0, bare.length + index + 1));
  return bare === "" ? [] : [bare, bare.replace(/['’]s$/, ""), ...kept];
}

/** The terms of a link, of its host and of the ids in its path. A comma may end it, as in a table. */
function* termsOfLink(written: string): Generator<string> {
  yield termOf(written);
  const link = parseLink(written);
  if (!link) return;
  yield termOfHost(link.host);
  yield termOfLink({ host: link.host, rest: link.rest.split(",", 1)[0] ?? "" });
  for (const segment of (link.rest.split(/[?#]/, 1)[0] ?? "").split("/").slice(1)) {
    if (/^[\w-]+$/.test(segment)) yield termOf(segment);
  }
}

/** The terms that a word may stand for, once the punctuation around it is removed. */
function* termsOfWord(word: string): Generator<string> {
  yield termOf(word);
  if (/^[a-z]+$/i.test(word) || word.length > WORD_CHARS_MAX) return;
  const links = possibleLinksIn(word);
  for (const written of links) yield* termsOfLink(written);
  const bare = withoutClosers(word.replace(OPENERS, ""));
  // An address in a link's query is not one that the text names.
  const pieces = links.length > 0 || NUMBER.test(bare) ? [] : word.split(SEPARATORS);
  // The space after a full stop may have been left out.
  const [, sentenceEnd, next = ""] = /^(.+[a-z])\.([A-Z][a-z]+)$/.exec(bare) ?? [];
  if (sentenceEnd !== undefined && !isKnownDomain(`a.${next.toLowerCase()}`)) pieces.push(sentenceEnd);
  for (const piece of new Set([word, ...pieces])) {
    for (const inner of new Set(closings(piece.replace(OPENERS, "")))) {
      yield termOf(inner);
      if (inner.startsWith("./")) yield folded(inner.slice(2));
    }
  }
}

/** The terms of the links, addresses and names inside a run of text with no spaces, such as a Japanese sentence. */
function* termsWithin(run: string): Generator<string> {
  if (!/[^ -~]/.test(run)) return;
  // A link may have such letters and marks of its own, so each is also read up to the next.
  for (const part of run.split(LINK_START)) if (part !== run && part.startsWith("http")) yield* termsOfLinks(part);
  let isAfterLink = false;
  for (const piece of run.split(BREAKS)) {
    if (piece === "" || piece === run || (isAfterLink && /^[&/?#=%+]/.test(piece))) continue;
    isAfterLink = piece.includes("/");
    yield* termsOfWord(piece);
  }
}

function* termsOfLinks(text: string): Generator<string> {
  for (const written of possibleLinksIn(text)) if (written.length <= WORD_CHARS_MAX) yield* termsOfLink(written);
}

/** The terms of a text's words, and of each pair of neighbouring words. Some are given more than once. */
export function* termsIn(text: string): Generator<string> {
  const known = new Set<string>();
  let before: readonly string[] = [];
  for (const [word] of text.matchAll(/\S+/g)) {
    if (!known.has(word)) {
      yield* termsOfWord(word);
      yield* termsWithin(word);
    }
    known.add(word);
    const whole = folded(word);
    const ends = /[a-z\d]$/.test(whole) && !/['’]s$/.test(whole) ? [whole] : new Set([whole, ...closings(whole)]);
    for (const first of before) for (const end of ends) yield `${first} ${end}`;
    const opened = whole.replace(OPENERS, "");
    before = opened === whole ? [whole] : [whole, opened];
  }
  for (const [run] of text.matchAll(GROUPED)) {
    const groups = run.split(" ");
    for (let strays = 0; strays <= STRAY_GROUPS_MAX && strays < groups.length; strays++) {
      const term = termOfGrouped(groups.slice(0, groups.length - strays).join(" "));
      if (term !== undefined) yield term;
    }
  }
}
