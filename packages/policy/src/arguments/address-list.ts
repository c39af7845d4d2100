/**
 * Parses a list of mail addresses. Mail libraries disagree on everything but the plainest address, so this is not an
 * RFC 5322 parser: it accepts the forms on which they agree, and marks the rest as unreadable. Addresses inside quotes
 * and comments are left to address-search.ts.
 */

import type { FieldKind } from "./field-kind.ts";
import { canonicalHost, type Destinations, HOST_CHARS_MAX, isIpAddress, isKnownDomain } from "./host.ts";

/** One entry of an address list. */
interface Part {
  /** The entry's text, with each quoted string reduced to `""` and without comments. */
  readonly outline: string;
  /** False if a quote or a comment was left open, with an @ in the part. */
  readonly isClosed: boolean;
}

function endOfQuote(text: string, start: number): number {
  for (let at = start + 1; at < text.length; at++) {
    if (text[at] === "\\") at++;
    else if (text[at] === '"') return at + 1;
  }
  return -1;
}

function endOfComment(text: string, start: number): number {
  for (let at = start, depth = 0; at < text.length; at++) {
    if (text[at] === "\\") at++;
    else if (text[at] === "(") depth++;
    else if (text[at] === ")" && --depth === 0) return at + 1;
  }
  return -1;
}

function* splitList(text: string): Generator<Part> {
  // A line that starts with a space and a dot or an @ continues the one before, as in a folded header.
  const marks = /["(,;]|(?:\r\n|\r(?!\n)|\n)(?![ \t]{1,64}[.@])/g;
  let outline = "";
  let from = 0;
  for (let mark = marks.exec(text); mark !== null; mark = marks.exec(text)) {
    outline += text.slice(from, mark.index);
    if (mark[0] === '"' || mark[0] === "(") {
      const end = mark[0] === '"' ? endOfQuote(text, mark.index) : endOfComment(text, mark.index);
      if (end < 0) return yield { outline: outline + text.slice(mark.index), isClosed: false };
      if (mark[0] === '"') outline += '""';
      marks.lastIndex = end;
    } else {
      yield { outline, isClosed: true };
      outline = "";
    }
    from = marks.lastIndex;
  }
  yield { outline: outline + text.slice(from), isClosed: true };
}

/** Ordinary text with an @ that is not an address. These exceptions do not apply under a key that names recipients. */
const NOT_ADDRESSES = [
  /@[~^<>=v]{0,2}\d{1,6}(?:\.(?:\d{1,6}|[x*])){0,2}(?:[-+][\w.+-]*)?(?:\.[a-z]+)?$/i, // react@18.2.0, checkout@v4
  /@(?:latest|next|beta|alpha|canary|stable|lts|main|master|head|\*|(?!\d+$)[0-9a-f]{7,64}|sha\d+:\w+|\{.*)$/i,
  /@[\w.-]*\.(?:png|jpe?g|gif|svg|webp|avif|ico|pdf|js|css|json|ya?ml|txt|tgz|gz|service)$/i, // logo@2x.png
  /\.[a-z]+[\u3000-\u9fff\uac00-\ud7af\uff00-\uff20][^@]*$/i, // Chinese or Japanese prose, which has no spaces
  /^git@[\w.-]+:/,
  /:\/\/|\/@|^@[\w.-]+\//, // URLs, paths and scoped packages
];

const MAILBOX = /^(?:[\w -]{0,64}:)?([^@:\\]+)@([^@]+)$/;

function isShapedLikeAddress(outline: string): boolean {
  const angleAt = outline.lastIndexOf("<");
  const address = (angleAt < 0 ? outline : outline.slice(angleAt + 1).replace(/>\s*$/, "")).trim();
  const at = address.lastIndexOf("@");
  const local = address.slice(0, Math.max(at, 0)).trimEnd();
  const domain = address.slice(at + 1).trimStart();
  if (local === "" || domain === "" || /\s/.test(local) || /[^\s.]\s+[^\s.]|\S\.\s/.test(domain)) return false;
  const isSpaced = local.length + domain.length + 1 < address.length;
  // "Lunch @ noon", "3 @ 4.50"
  if (isSpaced && !/\.[^\d.]|^\[|^\d+\.\d+\.\d+\.\d/.test(domain)) return false;
  return address.length > HOST_CHARS_MAX || !NOT_ADDRESSES.some((shape) => shape.test(address));
}

function hostOfMailbox(word: string): string | undefined {
  const [, local, written] = MAILBOX.exec(word) ?? [];
  // Relays route on `host!user`, and some libraries decode an encoded word in the middle of an address.
  if (local === undefined || written === undefined || /!|=\?/.test(local)) return undefined;
  // Outlook quotes addresses with apostrophes, and Python prints lists so.
  const domain = local.includes("'") ? written.replace(/'[\]}]{0,2}$/, "") : written;
  const host = canonicalHost(domain);
  if (host === undefined) return undefined;
  // Mail has no short forms of an IP address, and a server completes a lone label as it sees fit.
  if (isIpAddress(host)) return domain.startsWith("[") || domain === host ? host : undefined;
  return host.includes(".") ? host : undefined;
}

/** Splits an entry into words, after removing the spaces that obsolete syntax allows around an address's @ and dots. */
function wordsOf(outline: string): string[] {
  return outline
    .replace(/[ \t\r\n\u00a0]+/g, " ")
    .replace(/ @(?<!@[^ ]{1,300} @) ?|@ /g, "@")
    .replace(/ \. ?/g, ".")
    .trim()
    .split(" ");
}

function readMailboxes(outline: string, found: Destinations): void {
  if (!outline.includes("@")) return;
  const words = wordsOf(outline);
  for (const [index, word] of words.entries()) {
    if (word.startsWith("@") && !word.includes("@", 1)) {
      // A handle, unless it is a whole domain, as sharing tools take.
      const host = canonicalHost(word.slice(1));
      if (host !== undefined && isKnownDomain(host)) found.add(host);
    } else if (/^mailto:/i.test(word)) {
      const [address = ""] = word.split("?", 1);
      if (address.includes("@")) found.add(hostOfMailbox(address));
    } else if (word.includes("@")) {
      found.add(hostOfMailbox(word));
      // Python's parser reads `eve@acme.com pany` as eve@acme.company.
      const next = words[index + 1];
      const joined = next && !next.includes("@") && canonicalHost(word.slice(word.lastIndexOf("@") + 1) + next);
      if (joined && isKnownDomain(joined)) found.add(joined);
    }
  }
}

function readPart({ outline, isClosed }: Part, found: Destinations): void {
  if (!isClosed) found.unreadable = true;
  const [name = "", ...bracketed] = outline.split("<");
  // Before a bracketed address comes a display name, in which "Bob @ Acme" is no address.
  if (!bracketed[0]?.includes("@") || /[^\s@]@[^\s@]/.test(name)) readMailboxes(name, found);
  for (const piece of bracketed) for (const inner of piece.split(">")) readMailboxes(inner, found);
}

/** Adds the hosts in a value that is, or should be, a list of addresses to `found`. */
export function parseAddressList(text: string, kind: Exclude<FieldKind, "text">, found: Destinations): void {
  const parts: Part[] = [];
  for (const part of splitList(text)) {
    if (!part.outline.includes("@")) {
      if (kind === "other" && part.outline.trim() !== "") return;
    } else if (kind === "recipients" || isShapedLikeAddress(part.outline)) {
      parts.push(part);
    }
  }
  for (const part of parts) readPart(part, found);
}
