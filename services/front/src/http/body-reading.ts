import { findAmbiguity, findExcess, type LongInteger, memberSpan } from "./json-outline.ts";

const utf8 = new TextDecoder("utf-8", { fatal: true });

export type BodyTask = {
  readonly bytes: Uint8Array;
  /** A top-level member to hand over as its own text. In `body` it is null. */
  readonly verbatim: string | undefined;
};

/** Plain values, as they may have to cross from a worker. */
export type BodyReading =
  | {
      readonly kind: "read";
      readonly body: unknown;
      readonly verbatim: string | null;
      readonly longIntegers: readonly LongInteger[];
    }
  | { readonly kind: "refused"; readonly status: number; readonly detail: string | object };

export default function readBody({ bytes, verbatim }: BodyTask): BodyReading {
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
  const longIntegers: LongInteger[] = [];
  const ambiguity = findAmbiguity(text, verbatim, longIntegers);
  if (ambiguity) return { kind: "refused", status: 422, detail: [ambiguity] };

  const isObject = typeof body === "object" && body !== null && !Array.isArray(body);
  const span = verbatim !== undefined && isObject ? memberSpan(text, verbatim) : undefined;
  if (!span) return { kind: "read", body, verbatim: null, longIntegers };
  const rest = JSON.parse(`${text.slice(0, span.start)}null${text.slice(span.end)}`);
  return { kind: "read", body: rest, verbatim: text.slice(span.start, span.end).trim(), longIntegers };
}
