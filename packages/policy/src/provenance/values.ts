/** The terms that an argument needs. Nothing is trimmed off it but spaces: `/home/me/..` is not `/home/me/`. */
import { findDestinations } from "../arguments/destinations.ts";
import { kindOfField } from "../arguments/field-kind.ts";
import { canonicalHost } from "../arguments/host.ts";
import { JOINED_LINK, parseLink } from "../arguments/links.ts";
import type { Selector } from "../arguments/subject.ts";
import { folded, termOf, termOfGrouped, termOfHost, WORD_CHARS_MAX } from "./terms.ts";

/** It is in a text if all its terms are. `host` is that of a plain address, or of a link that leads nowhere else. */
export type Value = { readonly terms: readonly string[]; readonly host: string | undefined };

/** Only among addresses is the text before `<bob@acme.com>` a mere name. Elsewhere it may be a link or a password. */
export type ValueKind = "addresses" | "hosts" | "other";

const ADDRESS = /^[\w.+'-]{1,64}@([\w.-]+)$/;
const NAMED_ADDRESS = /^(?:"[^"@\\]*" ?|[^"<>@:/\\]*)<([^<>\s]+)>$/;
const PEOPLE = /participants?$|guests?$|members?$|address(?:es)?$/i;

export function kindOfValues({ path, view }: Selector): ValueKind {
  if (view) return view === "hosts" ? "hosts" : "other";
  const key = path.split(".").findLast((step) => !/^[\d*]+$/.test(step)) ?? "";
  return kindOfField(key) === "recipients" || PEOPLE.test(key) ? "addresses" : "other";
}

/** With an `@`, a link is also a mailbox at whatever follows. */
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
