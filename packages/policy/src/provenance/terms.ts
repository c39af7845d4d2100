/** Normalises words into terms. A term is the one spelling by which a word is recognised, in a text or in a value. */

import { isAmbiguousName, type Link, parseLink } from "../arguments/links.ts";

/** A function that gives the keyed fingerprint of a term. */
export type Fingerprint = (term: string) => number;

/** A longer word is treated as opaque data, and is not normalised. */
export const WORD_CHARS_MAX = 2048;
/** A decimal number, with or without commas between its thousands. */
export const NUMBER = /^(0|[1-9]\d{0,2}(?:,\d{3})+|[1-9]\d*)(?:\.(\d*))?$/;
/** An account number or a telephone number that is written in groups. */
export const GROUPED =
  /(?<![\w+-])\+?\(?(?:[A-Z]{2})?\d[\dA-Z]{0,33}(?:(?:[ -]|\) ?|[ -]\()[\dA-Z]{1,12}){1,10}(?![\w-])/g;
const WHOLLY_GROUPED = new RegExp(`^(?:${GROUPED.source}|\\+\\d+)$`);
const GROUPED_DIGITS_MIN = 9;
const DISTINCTIVE_CHARS_MIN = 8;

/** Lowers ASCII letters only. Unicode would turn the Kelvin sign into a k, and so one mailbox into another. */
export function folded(word: string): string {
  return word.replace(/[A-Z]+/g, (capitals) => capitals.toLowerCase());
}

export function termOfLink({ host, rest }: Link): string {
  return `//${host.replace(/^www\./, "")}${rest.replaceAll("&amp;", "&").replace(/\/$/, "")}`;
}

/** The term of a host. It has a tab, so it equals no word or pair of words, nor the link to the site's front page. */
export function termOfHost(host: string): string {
  return `//\t${host.replace(/^www\./, "")}`;
}

/** The term of a number that is written in groups, or undefined if the text is not one. */
export function termOfGrouped(text: string): string | undefined {
  if (!WHOLLY_GROUPED.test(text) || text.replace(/\D/g, "").length < GROUPED_DIGITS_MIN) return undefined;
  return folded(text.replace(/[ ()+-]/g, ""));
}

/** The term of a single word, which may be a number, a link or a name. */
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

/** Whether a term is a link, an address or a word with a digit. */
export function isIdentifier(term: string): boolean {
  return !term.includes(" ") && /^\/\/|[@\d]/.test(term);
}

/** Whether a term is an identifier that two texts would not share by chance. */
export function isDistinctive(term: string): boolean {
  return isIdentifier(term) && (term.length >= DISTINCTIVE_CHARS_MIN || /^\/\/|@/.test(term));
}
