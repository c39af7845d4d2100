import { findAmbiguity, findExcess, memberSpan } from "./json-outline.ts";

const utf8 = new TextDecoder("utf-8", { fatal: true });

const ARGUMENT_MEMBERS = ["tool_params", "expected_params"] as const;
export type ArgumentMember = (typeof ARGUMENT_MEMBERS)[number];

/** Arguments as they were sent. They are kept only where parsing may have rounded an integer. */
export type ArgumentTexts = Partial<Record<ArgumentMember, string>>;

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
      readonly argumentTexts: ArgumentTexts;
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
  const ambiguity = findAmbiguity(text, verbatim);
  if (ambiguity) return { kind: "refused", status: 422, detail: [ambiguity] };

  const isObject = typeof body === "object" && body !== null && !Array.isArray(body);
  if (!isObject) return { kind: "read", body, verbatim: null, argumentTexts: {} };
  const span = verbatim === undefined ? undefined : memberSpan(text, verbatim);
  if (!span) return { kind: "read", body, verbatim: null, argumentTexts: argumentTextsIn(text) };
  const rest = `${text.slice(0, span.start)}null${text.slice(span.end)}`;
  const member = text.slice(span.start, span.end).trim();
  return { kind: "read", body: JSON.parse(rest), verbatim: member, argumentTexts: argumentTextsIn(rest) };
}

function argumentTextsIn(json: string): ArgumentTexts {
  const texts: ArgumentTexts = {};
  if (!/\d{16}/.test(json)) return texts;
  for (const member of ARGUMENT_MEMBERS) {
    const span = memberSpan(json, member);
    if (span) texts[member] = json.slice(span.start, span.end);
  }
  return texts;
}
