/**
 * Searches a value for URLs, with or without a scheme. A host is accepted only where WHATWG, RFC 3986 and curl would
 * agree on it, and any other URL is unreadable.
 */

import { decode } from "./encodings.ts";
import type { FieldKind } from "./field-kind.ts";
import { canonicalHost, type Destinations, HOST_CHARS_MAX, isIpAddress, isKnownDomain } from "./host.ts";
import { beforeFirstBreak, MARK } from "./prose.ts";

/**
 * A scheme and its slashes. WHATWG lets the web's schemes have any number of slashes or backslashes. A scheme has no
 * dots here, since `rival.io://` is a host to a client that puts its own scheme in front.
 */
const OPENING = /(?<![a-z0-9+.])(?:(?:https?|wss?|ftp):[/\\]*|[a-z][a-z0-9+-]{0,31}:[/\\]{2})/gi;
const STARTS_WITH_OPENING = new RegExp(`^(?:${OPENING.source}|[/\\\\]{2})`, "i");
const SPACES = /[\0- ]+/;
const SEPARATOR = /[,;|]/;
/** In text, any script's punctuation is also a separator, except for the marks that a host may have as its dots. */
const TEXT_SEPARATOR = new RegExp(`[,;|]|(?![。．｡․﹒])${MARK}`, "u");
const MAY_BE_HOST = /[.:/%。．｡․﹒]|^localhost|^0x|^\d+[?#]/i;
const BEFORE_NEXT_URL = /^$|[,;|"'(<[>\u0080-\uffff]/;
const USER = /^[\w.~%!$&'()*+,;=:-]*$/;
const HOST_AND_PORT = /^(\[[^\]]*\]|[^:]*)(?::(\d*))?$/;

function authorityOf(text: string): string {
  const end = text.search(/[/?#]/);
  return end < 0 ? text : text.slice(0, end);
}

function hostOfAuthority(authority: string): string | undefined {
  const at = authority.lastIndexOf("@");
  if (!USER.test(authority.slice(0, Math.max(at, 0)))) return undefined;
  const [, host, port] = HOST_AND_PORT.exec(authority.slice(at + 1)) ?? [];
  return host === undefined || Number(port) > 65_535 ? undefined : canonicalHost(host);
}

/** Removes the quotes, brackets and punctuation that follow a URL in a list or a sentence. */
function withoutClosers(authority: string): string {
  let end = authority.length;
  const closers = authority.includes("[") ? `.,;!|"'\`)>}` : `.,;!|"'\`)>}]`;
  while (end > 0 && closers.includes(authority.charAt(end - 1))) end--;
  return authority.slice(0, end);
}

/** Removes a sentence that continues right after a host, as in `acme.com。以上`, unless it is all one known domain. */
function withoutSentence(authority: string): string {
  const start = beforeFirstBreak(authority);
  if (start === authority) return authority;
  const upToMark = authority.split(TEXT_SEPARATOR, 1)[0] ?? "";
  if (isKnownDomain(hostOfAuthority(upToMark) ?? "")) return upToMark;
  return start === "" ? authority : withoutClosers(start);
}

function readUrl(opening: string, rest: string, isInProse: boolean, found: Destinations): void {
  let authority = withoutClosers(authorityOf(rest));
  if (isInProse && !/@|\\[^nrt"]/.test(authority)) {
    authority = withoutClosers(authority.split(/["'`<>()|*,;\\{\u00a0]|(?<![\d:])\]/, 1)[0] ?? "");
    const host = hostOfAuthority(withoutSentence(authority));
    if (host !== undefined) found.add(host);
  } else if (authority !== "") {
    found.add(/(?:^|:)\/\/$/.test(opening) ? hostOfAuthority(authority) : undefined);
  } else if (/^(?:http|ws|ftp)/i.test(opening) && rest !== "") {
    found.unreadable = true;
  }
}

/** `2130706433` and `0x7f.1` are hosts, but `10:30` and `1.5/2` are not. */
function isNumericHost(written: string, hasTail: boolean): boolean {
  return (
    /^0x|^\[|^(?:\d+\.){3}\d/i.test(written) || (hasTail && /^\d{8}|^\d+\.\d+\.\d|^\d+\.\d{5}|^127\./.test(written))
  );
}

/** Whether a name that is no valid host still ends like one, so that a lenient client might look it up. */
function isMangledHost(name: string): boolean {
  const ending = decode(name.slice(-HOST_CHARS_MAX)).toLowerCase();
  return !ending.includes("@") && (isKnownDomain(ending) || /^0\d+(?:\.\d+){3}$/.test(ending));
}

/**
 * Reads a word with no scheme, and returns whether it was a host. `isAlone` means that no ordinary word is beside it.
 */
function readBareWord(word: string, isAlone: boolean, found: Destinations): boolean {
  if (!MAY_BE_HOST.test(word)) return false;
  const written = authorityOf(word);
  const hasPath = written.length < word.length;
  const authority = withoutClosers(written).replace(/^["'`(<{.]+|^\[(?![0-9a-f]*:)["']?/i, "");
  if (authority.includes("\\")) {
    const isUrl = authority.split(/[\\@]/).some((piece, index) => (index === 0 || hasPath) && isKnownDomain(piece));
    found.unreadable ||= isUrl;
    return isUrl;
  }
  // `user@host` is an address, and read as one. With a port or a path it is a URL, or a git remote.
  const at = authority.lastIndexOf("@");
  if (at >= 0 && (/^mailto:/i.test(authority) || (!hasPath && !authority.includes(":", at)))) return false;
  const [, name = "", port] = /^(\[[^\]]*\]|[^:]*)(?::(.*))?$/s.exec(authority.slice(at + 1)) ?? [];
  const hasPort = /^\d{2,5}$/.test(port ?? "");
  const hasTail = hasPort || (hasPath && word.length > written.length + 1) || word.endsWith("/");
  if (!isAlone && !hasTail && !/^www\./i.test(name)) return false;

  const host = canonicalHost(name);
  if (host === undefined) {
    found.unreadable ||= isAlone && isMangledHost(name);
    return false;
  }
  const isHost = isIpAddress(host)
    ? isNumericHost(name, hasTail)
    : isKnownDomain(host) || host === "localhost" || (isAlone && (hasPort || (hasTail && host.includes("."))));
  if (isHost) found.add(host);
  else if (!isIpAddress(host)) found.unlikelyHosts.add(host);
  return isHost;
}

function readWord(word: string, isAlone: boolean, kind: FieldKind, found: Destinations): void {
  if (/^[/\\]{2}[^/\\]/.test(word)) {
    if (kind !== "text") readUrl(word.slice(0, 2), word.slice(2), false, found);
    return;
  }
  const all = word.includes(":") ? [...word.matchAll(OPENING)] : [];
  const lead = word.slice(0, all[0]?.index);
  const isLeadAlone = isAlone && (all.length === 0 || SEPARATOR.test(lead));
  let startsWithUrl = false;
  for (const piece of lead.split(kind === "text" ? TEXT_SEPARATOR : SEPARATOR)) {
    const isHostAlone = kind === "text" && !/[/?#@]/.test(piece);
    startsWithUrl = readBareWord(isHostAlone ? withoutSentence(piece) : piece, isLeadAlone, found);
  }
  // A URL in the query of another is not a destination, but one after a separator, a quote or a bracket is.
  const openings = all.filter(
    ({ index }, order) => (order === 0 && !startsWithUrl) || BEFORE_NEXT_URL.test(word.charAt(index - 1)),
  );
  for (const [order, { 0: opening, index }] of openings.entries()) {
    const rest = word.slice(index + opening.length, openings[order + 1]?.index);
    const isInProse = kind === "text" || /["'(<[]/.test(word.charAt(index - 1));
    readUrl(opening, rest, isInProse, found);
    for (const piece of rest.split(SEPARATOR).slice(1)) readBareWord(piece, false, found);
  }
}

/**
 * Reads a URL that has whitespace in it. WHATWG drops tabs and line breaks, and some parsers allow spaces in a user
 * name, where others stop at them.
 */
function readAcrossSpaces(text: string, found: Destinations): void {
  const joined = text.replace(/[\t\r\n]/g, "");
  const opening = STARTS_WITH_OPENING.exec(joined)?.[0];
  if (opening === undefined) {
    const host = joined === text ? undefined : hostOfAuthority(authorityOf(joined));
    if (host !== undefined && isKnownDomain(host)) found.add(host);
    return;
  }
  const authority = authorityOf(text.slice(opening.length));
  const [first = "", ...others] = authority.split(SPACES);
  const startsNextUrl = others.length === 1 && /^https?:$/i.test(others[0] ?? "");
  const isBroken = others.length > 0 && !startsNextUrl && /@|[^ -\uffff]| \./.test(authority.slice(first.length));
  if (isBroken || !text.startsWith(opening)) found.unreadable = true;
}

/** Adds the hosts of the URLs in a value to `found`. */
export function searchUrls(value: string, kind: FieldKind, found: Destinations): void {
  const text = value.slice(Math.max(value.search(/[^\0- ]/), 0)).trimEnd();
  if (!SPACES.test(text)) {
    readWord(text, kind !== "text", kind, found);
    return;
  }
  if (kind !== "text") readAcrossSpaces(text, found);
  for (const line of text.split(/[\r\n]+|[,;][ \t]+/)) {
    const words = line.split(SPACES).filter((word) => word !== "");
    // In "Amazon.com <bob@acme.com>" or "see notes.md", a bare name is not a destination.
    const isAlone =
      kind !== "text" && words.every((word) => /[.:。．｡]|^localhost/.test(word) && !word.startsWith("<"));
    for (const word of words) readWord(word, isAlone, kind, found);
  }
}
