/** Finds where a call's arguments may send data: the hosts of the mail addresses and URLs in them. */

import { parseAddressList } from "./address-list.ts";
import { searchAddresses } from "./address-search.ts";
import { decode, normalizeVisible } from "./encodings.ts";
import { type FieldKind, KEY_CHARS_MAX, kindOfField } from "./field-kind.ts";
import { Destinations, isKnownDomain } from "./host.ts";
import { embeddedJson, isJsonList, type Json, LAYERS_MAX } from "./json.ts";
import { foldName } from "./names.ts";
import { searchUrls } from "./url-search.ts";

const MAY_BE_ENCODED = /%[0-9a-f]{2}|&(?:#|commat;|period;)|\\[ux]|=\?|[\u0080-\uffff]/i;
const PERCENT_ENCODED_URL = /^\s*https?%(?:25)?3a/i;
const PLAIN_ADDRESS = /^[\w.+-]{1,64}@((?:[a-z0-9-]{1,63}\.){1,3}[a-z]{2,24})$/;
const BASE64 = /^[\w+/\r\n-]+={0,2}$/;

interface Field {
  readonly value: Json;
  /** The nearest key above the value. */
  readonly key: string;
  /** The number of strings of JSON that the value is nested in. */
  readonly layers: number;
}

function readAddresses(text: string, kind: FieldKind, isJson: boolean, found: Destinations): void {
  if (!isJson && kind !== "text" && text.includes("@")) parseAddressList(text, kind, found);
  let reading = text;
  for (let layers = 0; layers <= LAYERS_MAX; layers++) {
    searchAddresses(reading, kind, found);
    const decoded = MAY_BE_ENCODED.test(reading) ? decode(reading) : reading;
    if (decoded === reading) return;
    reading = decoded;
  }
  if (kind !== "text") found.unreadable = true;
}

function readUrls(text: string, kind: FieldKind, found: Destinations): void {
  // Only a URL that is encoded whole is decoded: one in the query of another is not where the call goes.
  const written = PERCENT_ENCODED_URL.test(text) ? decode(decode(text)) : text;
  searchUrls(written, kind, found);
  const normalized = normalizeVisible(written);
  if (normalized !== written) searchUrls(normalized, kind, found);
}

function holdsMessage(key: string): boolean {
  return key.length <= KEY_CHARS_MAX && foldName(key) === "raw";
}

/**
 * Finds the hosts in every string and key of a value. `steps` is the path that led to the value. It is empty for `*`,
 * under which only mail addresses count and URLs do not.
 */
export function findDestinations(root: Json, steps: readonly string[]): Destinations {
  const found = new Destinations();
  const takesUrls = steps.length > 0;
  const pending: Field[] = [{ value: root, key: steps.findLast((step) => !/^\d+$/.test(step)) ?? "", layers: 0 }];

  function read(text: string, key: string, layers: number): void {
    const plainHost = PLAIN_ADDRESS.exec(text)?.[1];
    if (plainHost !== undefined && isKnownDomain(plainHost)) {
      found.add(plainHost);
      return;
    }
    // Gmail's API takes a whole message, headers and all, in this form.
    if (BASE64.test(text) && holdsMessage(key))
      readAddresses(Buffer.from(text, "base64").toString(), "other", false, found);
    const mayHoldAddress = text.includes("@") || MAY_BE_ENCODED.test(text);
    if (!mayHoldAddress && !takesUrls) return;
    const kind = kindOfField(key);
    const inner = embeddedJson(text);
    if (inner !== undefined && layers === LAYERS_MAX) found.unreadable = true;
    else if (inner !== undefined) pending.push({ value: inner, key, layers: layers + 1 });
    // JSON is searched as text too, since parsing keeps only the last of two equal keys.
    if (mayHoldAddress) readAddresses(text, kind, inner !== undefined, found);
    if (takesUrls) readUrls(text, inner === undefined ? kind : "text", found);
  }

  for (let field = pending.pop(); field !== undefined && !found.unreadable; field = pending.pop()) {
    const { value, key, layers } = field;
    if (typeof value === "string") read(value, key, layers);
    if (typeof value !== "object" || value === null) continue;
    if (isJsonList(value)) {
      for (const item of value) pending.push({ value: item, key, layers });
      continue;
    }
    for (const [name, item] of Object.entries(value)) {
      read(name, key, layers);
      pending.push({ value: item, key: name, layers });
    }
  }
  return found;
}
