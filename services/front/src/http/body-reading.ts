/** Decodes and checks the bytes of a JSON body. This runs on any of the front's threads. */

import { isRecord } from "@headgate/common/json";
import { limits } from "../limits.ts";
import { findAmbiguity, findExcess, memberSpan } from "./json-outline.ts";

const utf8 = new TextDecoder("utf-8", { fatal: true });

/**
 * The text of arguments as they were sent, by field. It is kept only if the body is long, or if parsing may have
 * rounded an integer.
 */
export type ArgumentTexts = Partial<Record<string, string>>;

/** What the parsed body contains in place of arguments that are left as text. */
const LEFT_AS_TEXT = '{"isLeftAsText":true}';

export type BodyTask = {
  readonly bytes: Uint8Array;
  /** A top-level member to hand over as its own text. In `body` it is null. */
  readonly verbatim: string | undefined;
  /** The top-level members that contain a call's arguments. Long ones are left out of `body`, and kept as text. */
  readonly argumentFields: readonly string[];
};

/**
 * A body that was read, or the reason why it is refused. It has only plain values, as it may be copied from a worker
 * thread.
 */
export type BodyReading =
  | {
      readonly kind: "read";
      /** The body's text, without the members that are handed over as text. */
      readonly json: string;
      /** The value of `json`, if that has been worked out. */
      readonly body?: unknown;
      readonly verbatim: string | null;
      readonly argumentTexts: ArgumentTexts;
    }
  | { readonly kind: "refused"; readonly status: number; readonly detail: string | object };

/** Reads a body. It refuses one that is not JSON, is too complex, or could be read differently by another parser. */
export function readBody({ bytes, verbatim, argumentFields }: BodyTask): BodyReading {
  let text: string;
  let body: unknown;
  try {
    text = utf8.decode(bytes);
  } catch {
    return { kind: "refused", status: 400, detail: "The body is not UTF-8" };
  }
  const excess = findExcess(text);
  if (excess) return { kind: "refused", status: 422, detail: [excess] };
  try {
    body = JSON.parse(text);
  } catch (error) {
    const detail = `The body is not JSON: ${error instanceof Error ? error.message : error}`;
    return { kind: "refused", status: 400, detail };
  }
  const ambiguity = findAmbiguity(text, verbatim);
  if (ambiguity) return { kind: "refused", status: 422, detail: [ambiguity] };

  if (!isRecord(body)) return { kind: "read", json: text, body, verbatim: null, argumentTexts: {} };
  let rest = text;
  const replace = ({ start, end }: { start: number; end: number }, json: string): void => {
    rest = `${rest.slice(0, start)}${json}${rest.slice(end)}`;
  };
  const span = verbatim === undefined ? undefined : memberSpan(text, verbatim);
  if (span) replace(span, "null");

  const argumentTexts: ArgumentTexts = {};
  const mayKeepText = rest.length >= limits.inlineArgumentsChars || /\d{16}/.test(rest);
  for (const member of mayKeepText ? argumentFields : []) {
    const found = memberSpan(rest, member);
    const json = found ? rest.slice(found.start, found.end).trim() : "";
    // The route's schema refuses arguments that are no object, and takes null for none.
    if (!found || !json.startsWith("{")) continue;
    argumentTexts[member] = json;
    if (json.length >= limits.inlineArgumentsChars) replace(found, LEFT_AS_TEXT);
  }
  return {
    kind: "read",
    json: rest,
    body: rest === text ? body : undefined,
    verbatim: span ? text.slice(span.start, span.end).trim() : null,
    argumentTexts,
  };
}
