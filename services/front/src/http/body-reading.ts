import { findAmbiguity, findExcess, memberSpan } from "./json-outline.ts";

const utf8 = new TextDecoder("utf-8", { fatal: true });

const ARGUMENT_MEMBERS = ["tool_params", "expected_params", "tool_input"] as const;
export type ArgumentMember = (typeof ARGUMENT_MEMBERS)[number];

/** Arguments of this length or more are read on a worker thread. A large policy takes microseconds for each byte. */
export const THREAD_ARGUMENT_CHARS = 8 * 1024;

/** Arguments as they were sent. They are kept only if they are long, or if parsing may have rounded an integer. */
export type ArgumentTexts = Partial<Record<ArgumentMember, string>>;

/** What the parsed body holds in place of arguments that are left as text. */
const LEFT_AS_TEXT = '{"isLeftAsText":true}';

export type BodyTask = {
  readonly bytes: Uint8Array;
  /** A top-level member to hand over as its own text. In `body` it is null. */
  readonly verbatim: string | undefined;
  /** Whether to leave long arguments out of `body`, for a route that takes them from `argumentTexts`. */
  readonly leavesArguments: boolean;
};

/** Plain values, as they may have to cross from a worker. */
export type BodyReading =
  | {
      readonly kind: "read";
      /** The body's text, without the members that are handed over apart. */
      readonly json: string;
      /** The value of `json`, if that has been worked out. */
      readonly body?: unknown;
      readonly verbatim: string | null;
      readonly argumentTexts: ArgumentTexts;
    }
  | { readonly kind: "refused"; readonly status: number; readonly detail: string | object };

export function readBody({ bytes, verbatim, leavesArguments }: BodyTask): BodyReading {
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

  const isObject = typeof body === "object" && body !== null && !Array.isArray(body);
  if (!isObject) return { kind: "read", json: text, body, verbatim: null, argumentTexts: {} };
  let rest = text;
  const replace = ({ start, end }: { start: number; end: number }, json: string): void => {
    rest = `${rest.slice(0, start)}${json}${rest.slice(end)}`;
  };
  const span = verbatim === undefined ? undefined : memberSpan(text, verbatim);
  if (span) replace(span, "null");

  const argumentTexts: ArgumentTexts = {};
  const mayKeepText = rest.length >= THREAD_ARGUMENT_CHARS || /\d{16}/.test(rest);
  for (const member of mayKeepText ? ARGUMENT_MEMBERS : []) {
    const found = memberSpan(rest, member);
    const json = found ? rest.slice(found.start, found.end).trim() : "";
    // The route's schema refuses arguments that are no object, and takes null for none.
    if (!found || !json.startsWith("{")) continue;
    argumentTexts[member] = json;
    if (leavesArguments && json.length >= THREAD_ARGUMENT_CHARS) replace(found, LEFT_AS_TEXT);
  }
  return {
    kind: "read",
    json: rest,
    body: rest === text ? body : undefined,
    verbatim: span ? text.slice(span.start, span.end).trim() : null,
    argumentTexts,
  };
}
