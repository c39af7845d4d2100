/**
 * Searches free text for mail addresses. The search starts from each @ and looks no further than the next one on either
 * side, so it takes linear time.
 */

import type { FieldKind } from "./field-kind.ts";
import { canonicalHost, type Destinations, HOST_CHARS_MAX, isKnownDomain } from "./host.ts";

const CONTEXT_CHARS_MAX = 512;

/** ASCII name characters, the dots that IDNA knows, and whatever else is neither a space nor punctuation. */
const DOMAIN = /^(?:[\w.。．｡․﹒-]|[^\p{ASCII}\p{Z}\p{P}])+/u;
const ASCII_DOMAIN = /^[a-z0-9][\w-]*(?:\.[\w-]+)+/i;
const IP_ADDRESS = /^(?:\[(?:ipv6:)?[0-9a-f:.]{3,45}\]|\d{1,3}(?:\.\d{1,3}){3}(?!\.?[\w-]))/i;
const LOCAL_DELIMITERS = new Set(" \t\r\n\u00a0,;:<([{");

function lastWord(text: string): string {
  let start = text.length;
  while (start > 0 && !LOCAL_DELIMITERS.has(text.charAt(start - 1))) start--;
  return text.slice(start);
}

/** The longest known domain that the text starts with. Prose may continue without a space, as in "acme.com.Thanks". */
function leadingDomain(text: string): string | undefined {
  const run = DOMAIN.exec(text)?.[0] ?? "";
  const whole = canonicalHost(run.split("..", 1)[0] ?? "");
  if (whole !== undefined && isKnownDomain(whole)) return whole;
  const name = (ASCII_DOMAIN.exec(run)?.[0] ?? "").toLowerCase();
  for (let end = name.length, dot = name.lastIndexOf("."); dot > 0; end = dot, dot = name.lastIndexOf(".", dot - 1)) {
    const topLevel = /^(?:xn--[a-z0-9-]+|[a-z]+(?![a-z0-9]))/.exec(name.slice(dot + 1, end))?.[0];
    if (topLevel && isKnownDomain(`a.${topLevel}`)) return name.slice(0, dot + 1) + topLevel;
  }
  return undefined;
}

function addLeadingHost(text: string, found: Destinations): void {
  const name = ASCII_DOMAIN.exec(text)?.[0].toLowerCase();
  const ip = IP_ADDRESS.exec(text)?.[0];
  const host = ip === undefined ? leadingDomain(text) : canonicalHost(ip);
  if (host !== undefined) found.add(host);
  if (name !== undefined && name !== host) found.unlikelyHosts.add(name);
}

/** `eve%rival.io@acme.com` and `rival.io!eve@acme.com` ask acme.com to pass the mail on. */
function addRelayedHosts(local: string, found: Destinations): void {
  if (!/[%!]/.test(local)) return;
  const afterPercent = local.split("%").filter((piece, index) => index > 0 && !/^[0-7][0-9a-f]/i.test(piece));
  for (const name of [...afterPercent, ...local.split("!").slice(0, -1)]) {
    const host = canonicalHost(name.replaceAll('"', ""));
    if (host !== undefined && isKnownDomain(host)) found.add(host);
  }
}

/** "eve @ rival.io" alone between separators is an address. Within a sentence, "find us @ rival.io" is not. */
function standsAlone(before: string, local: string, after: string): boolean {
  const lead = before.slice(0, before.length - local.length).replace(/[ \t]+/g, "");
  return /(?:^|[,;<\r\n])$/.test(lead) && /^[^\s,;>]+[ \t]*(?:$|[,;>\r\n])/.test(after);
}

function isOtherUseOfAt(before: string, local: string, after: string): boolean {
  return (
    // The user in a URL, and a git remote.
    (before.includes("://") && /:\/\/[\w.~%:+-]*$/.test(before)) ||
    (local.replace(/^["'`]/, "") === "git" && /^[\w.-]+:[\w.~-]*\//.test(after)) ||
    // A profile's path.
    (local.endsWith("/") && /[./]/.test(local.slice(0, -1))) ||
    // A decorator in a diff.
    (/^[+-]$/.test(local) && /^[\w.]+\(/.test(after))
  );
}

interface AtSign {
  /** The text back to the previous @, and on to the next. */
  readonly left: string;
  readonly right: string;
  /** What the previous @ was, if there is one. */
  readonly follows: "address" | "mention" | undefined;
}

/** Reads one @, and tells whether it has a local part joined to it or opens a mention. */
function readAtSign({ left, right, follows }: AtSign, kind: FieldKind, found: Destinations): "address" | "mention" {
  if (left === "" && follows !== "address") return "mention";
  const trimmedLeft = left.trimEnd();
  const before = trimmedLeft.slice(-CONTEXT_CHARS_MAX);
  const local = lastWord(before);
  // Quotes and emphasis that open before a handle are no local part. A doubled @ shares the first one's.
  if (left !== "" && !/[^"'`*~>|=\\“‘]/.test(local)) return "mention";
  const gap = left.slice(trimmedLeft.length);
  const role = gap === "" ? "address" : "mention";
  if (right.length < 3) return role;

  const after = right.trimStart().slice(0, CONTEXT_CHARS_MAX);
  if (kind !== "recipients") {
    const isSpacedAfter = right.charAt(0) !== after.charAt(0);
    if (gap !== "" || isSpacedAfter) {
      if ((kind === "text" && !isSpacedAfter) || /[\r\n]/.test(gap) || !standsAlone(before, local, after)) return role;
    }
    // @eve@mastodon.social
    const isHandle = kind === "text" && follows === "mention" && left === local;
    if (isHandle || isOtherUseOfAt(before, local, after)) return role;
  }
  addLeadingHost(after.replace(/^\([^()]*\)\s*/, "").slice(0, HOST_CHARS_MAX), found);
  addRelayedHosts(local, found);
  return role;
}

/** Adds the hosts of the addresses in any text to `found`. Unlike the parser, it never marks a text as unreadable. */
export function searchAddresses(text: string, kind: FieldKind, found: Destinations): void {
  const pieces = text.split("@");
  let follows: AtSign["follows"];
  for (let index = 1; index < pieces.length; index++) {
    follows = readAtSign({ left: pieces[index - 1] ?? "", right: pieces[index] ?? "", follows }, kind, found);
  }
}
