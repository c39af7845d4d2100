/** A term is a word in the one spelling by which it is recognised, in a text and in a value alike. */
import { isAmbiguousName, type Link, parseLink } from "../arguments/links.ts";

/** A keyed fingerprint of a term. */
export type Fingerprint = (term: string) => number;

/** Past this a word is a blob, and is taken whole. */
export const WORD_CHARS_MAX = 2048;
export const NUMBER = /^(0|[1-9]\d{0,2}(?:,\d{3})+|[1-9]\d*)(?:\.(\d*))?$/;
/** An account or a telephone number, in groups. */
export const GROUPED =
  /(?<![\w+-])\+?\(?(?:[A-Z]{2})?\d[\dA-Z]{0,33}(?:(?:[ -]|\) ?|[ -]\()[\dA-Z]{1,12}){1,10}(?![\w-])/g;
const WHOLLY_GROUPED = new RegExp(`^(?:${GROUPED.source}|\\+\\d+)$`);
const GROUPED_DIGITS_MIN = 9;
const DISTINCTIVE_CHARS_MIN = 8;

/** Unicode's lower case would make the Kelvin sign a k, and so one mailbox another. */
export function folded(word: string): string {
  return word.replace(/[A-Z]+/g, (capitals) => capitals.toLowerCase());
}

export function termOfLink({ host, rest }: Link): string {
  return `//${host.replace(/^www\./, "")}${rest.replaceAll("&amp;", "&").replace(/\/$/, "")}`;
}

/** No word or pair is spelt so, and a link's host does not vouch for its site's front page. */
export function termOfHost(host: string): string {
  return `//\t${host.replace(/^www\./, "")}`;
}

export function termOfGrouped(text: string): string | undefined {
  if (!WHOLLY_GROUPED.test(text) || text.replace(/\D/g, "").length < GROUPED_DIGITS_MIN) return undefined;
  return folded(text.replace(/[ ()+-]/g, ""));
}

export function termOf(word: string): string {
  if (word.length > WORD_CHARS_MAX) return word;
  const [, whole, fraction = ""] = NUMBER.exec(word) ?? [];
  if (whole !== undefined) {
    const digits = fraction.slice(0, [...fraction].findLastIndex((digit) => digit !== "0") + 1);
    return whole.replaceAll(",", "") + (digits && `.${digits}`);
  }
  const link = parseLink(word);
  if (link && !(link.rest === "" && isAmbiguousName(word))) return termOfLink(link);
  return termOfGrouped(word) ?? folded(word.replace(/^[#@](?=[\p{L}_][\p{L}\p{N}_-]*$)/u, ""));
}

export function isIdentifier(term: string): boolean {
  return !term.includes(" ") && /^\/\/|[@\d]/.test(term);
}

/** An identifier that two texts would not share by chance. */
export function isDistinctive(term: string): boolean {
  return isIdentifier(term) && (term.length >= DISTINCTIVE_CHARS_MIN || /^\/\/|@/.test(term));
}
