import type { FieldKind } from "./field-kind.ts";
import { canonicalHost, type Destinations, HOST_CHARS_MAX, isKnownDomain } from "./host.ts";

// The search starts from each @ and looks no further than the next one on either side, so it is linear.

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

/** The longest known domain that the text starts with: prose runs on without a space, as in "acme.com.Thanks". */
function leadingDomain(text: string): string | undefined {
  const run = DOMAIN.exec(text)?.[0] ?? "";
  const whole = canonicalHost(run);
  if (whole !== undefined && isKnownDomain(whole)) return whole;
  const name = (ASCII_DOMAIN.exec(run)?.[0] ?? "").toLowerCase();
  for (let end = name.length, dot = name.lastIndexOf("."); dot > 0; end = dot, dot = name.lastIndexOf(".", dot - 1)) {
    const topLevel = /^(?:xn--[a-z0-9-]+|[a-z]+(?![a-z0-9]))/.exec(name.slice(dot + 1, end))?.[0];
    if (topLevel && isKnownDomain(`a.${topLevel}`)) return name.slice(0, dot + 1) + topLevel;
  }
  return undefined;
}

function addLeadingHost(text: string, found: Destinations): void {
  const ip = IP_ADDRESS.exec(text)?.[0];
  const host = ip === undefined ? leadingDomain(text) : canonicalHost(ip);
  if (host !== undefined) found.add(host);
  const name = ASCII_DOMAIN.exec(text)?.[0].toLowerCase();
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

function isOtherUseOfAt(before: string, local: string, after: string, followsAt: boolean): boolean {
  return (
    // The user in a URL, and a git remote.
    (before.includes("://") && /:\/\/[\w.~%:+-]*$/.test(before)) ||
    (local.replace(/^["'`]/, "") === "git" && /^[\w.-]+:[\w.~-]*\//.test(after)) ||
    // A profile's path, and a handle of the form @eve@mastodon.social.
    (local.endsWith("/") && /[./]/.test(local.slice(0, -1))) ||
    followsAt ||
    // A decorator in a diff.
    (/^[+-]$/.test(local) && /^[\w.]+\(/.test(after))
  );
}

/** Finds the addresses in any text, and never calls one unreadable. */
export function searchAddresses(text: string, kind: FieldKind, found: Destinations): void {
  let previous = -1;
  let followsMention = false;
  for (let at = text.indexOf("@"); at >= 0; ) {
    const next = text.indexOf("@", at + 1);
    const left = text.slice(previous + 1, at);
    const right = text.slice(at + 1, next < 0 ? text.length : next);
    const before = left.trimEnd().slice(-CONTEXT_CHARS_MAX);
    const after = right.trimStart().slice(0, CONTEXT_CHARS_MAX);
    const isSpacedBefore = /\s/.test(left.slice(-1));
    const isSpacedAfter = /\s/.test(right.charAt(0));
    const local = lastWord(before);
    // Quotes and emphasis that open before a handle are no local part; a doubled @ has that of the first.
    const hasLocal: boolean = /[^"'`*~>|=\\“‘]/.test(local) || (left === "" && previous >= 0 && !followsMention);
    const isHandle = followsMention && left === local && !isSpacedBefore;

    let counts = hasLocal;
    if (kind !== "recipients") {
      if (isSpacedBefore || isSpacedAfter) {
        const isMention = kind === "text" && !isSpacedAfter;
        counts &&= !isMention && !/[\r\n]/.test(left.slice(left.trimEnd().length)) && standsAlone(before, local, after);
      }
      counts &&= !isOtherUseOfAt(before, local, after, isHandle && kind === "text");
    }
    if (counts) {
      addLeadingHost(after.replace(/^\([^()]*\)\s*/, "").slice(0, HOST_CHARS_MAX), found);
      addRelayedHosts(local, found);
    }
    followsMention = !hasLocal || isSpacedBefore;
    previous = at;
    at = next;
  }
}
