/**
 * Splits an argument into values, each with the terms that a text must have to be its origin. Only spaces are trimmed
 * from a value, because `/home/me/..` is not `/home/me/`.
 */

import type { ValuePath } from "../arguments/call-reader.ts";
import { findDestinations } from "../arguments/destinations.ts";
import { kindOfField } from "../arguments/field-kind.ts";
import { canonicalHost } from "../arguments/host.ts";
import { JOINED_LINK, parseLink } from "../arguments/links.ts";
import { folded, termOf, termOfGrouped, termOfHost, WORD_CHARS_MAX } from "./terms.ts";

/**
 * One value of an argument. It is in a text if all its terms are. `host` is the host of a plain address, or of a link
 * that leads nowhere else.
 */
export type Value = { readonly terms: readonly string[]; readonly host: string | undefined };

/**
 * How an argument's text is split. Only among addresses is the text before `<bob@acme.com>` just a name. Elsewhere it
 * may be a link or a password.
 */
export type ValueKind = "addresses" | "hosts" | "other";

const ADDRESS = /^[\w.+'-]{1,64}@([\w.-]+)$/;
const NAMED_ADDRESS = /^(?:"[^"@\\]*" ?|[^"<>@:/\\]*)<([^<>\s]+)>$/;
const PEOPLE = /participants?$|guests?$|members?$|address(?:es)?$/i;

/** The kind of values that a selector reads, going by its extractor or by the name of its field. */
export function kindOfValues({ path, extractor }: ValuePath): ValueKind {
  if (extractor) return extractor === "hosts" ? "hosts" : "other";
  const key = path.split(".").findLast((step) => !/^[\d*]+$/.test(step)) ?? "";
  return kindOfField(key) === "recipients" || PEOPLE.test(key) ? "addresses" : "other";
}

/**
 * The one host that a word names, if any. A link with an `@` has none, since it is also a mailbox at whatever follows.
 */
function hostOf(word: string): string | undefined {
  const domain = ADDRESS.exec(word)?.[1];
  if (domain !== undefined) return canonicalHost(domain);
  const link = word.includes("@") || word.length > WORD_CHARS_MAX ? undefined : parseLink(word);
  if (!link || !/[,;|"'(<[>]/.test(link.rest)) return link?.host;
  const { hosts, unreadable } = findDestinations(word, ["url"]);
  return !unreadable && hosts.size === 1 ? link.host : undefined;
}

function singleValue(word: string): Value {
  return { terms: [termOf(word)], host: hostOf(word) };
}

function addressesIn(text: string, kind: ValueKind): string[] | undefined {
  if (!text.includes("@")) return undefined;
  const parts = (text.match(/(?:"[^"]{0,256}"|[^,;\n]){1,1024}/g) ?? []).map((part) => part.trim()).filter(Boolean);
  const addresses = kind === "addresses" ? parts.map((part) => NAMED_ADDRESS.exec(part)?.[1] ?? part) : parts;
  return addresses.every((address) => ADDRESS.test(address)) ? addresses : undefined;
}

/** The values in one text of an argument. */
export function valuesIn(written: string, kind: ValueKind): Value[] {
  const text = written.trim();
  if (text === "") return [];
  if (kind === "hosts") return [{ terms: [termOfHost(text)], host: text }];
  if (text.startsWith(`${JOINED_LINK}http`))
    return [{ terms: [termOf(text.slice(JOINED_LINK.length))], host: undefined }];
  const addresses = addressesIn(text, kind);
  if (addresses) return addresses.map(singleValue);
  const words = text.split(/\s+/);
  if (words.length === 1) return [singleValue(text)];
  const number = termOfGrouped(text);
  const pairs = words.slice(1).map((word, index) => folded(`${words[index]} ${word}`));
  return [{ terms: number === undefined ? pairs : [number], host: undefined }];
}
