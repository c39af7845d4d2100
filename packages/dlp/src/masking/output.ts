/** Replaces what a policy wants hidden in a tool's output, before a model sees it. */
import { scan } from "../scan.ts";
import { maskFindings } from "./findings.ts";
import { ValueMasker } from "./values.ts";

/** What to mask in an output. */
export type MaskingOptions = {
  /** Whether every value is masked, as in a credential file. */
  readonly values: boolean;
  readonly tags: readonly string[];
  readonly patterns: readonly { readonly tag: string; readonly pattern: string }[];
  /** A `value` may have any shape. An `envelope` is a known tool's own result format, which must stay valid. */
  readonly shape: "value" | "envelope";
};

/** The masked output, and a summary of what was replaced. */
export type MaskedOutput = {
  readonly json: string;
  /** How many values were masked. Null if that was not asked for, or failed. */
  readonly values: number | null;
  readonly findings: readonly { readonly tag: string; readonly count: number }[];
  /** What a scan finds in the output as the tool gave it. */
  readonly originalTags: readonly string[];
  /** Why the values could not be masked. */
  readonly failure: string | null;
};

class BinaryContent extends Error {}

/** Masks an output, given its JSON text. Like `scan`, it throws if the output is nested too deeply. */
export async function maskOutput(json: string, options: MaskingOptions): Promise<MaskedOutput> {
  const { tags, patterns } = options;
  const originalTags = await scan(json, patterns);
  const first = options.values ? maskValues(json, options) : { json, values: null, failure: null };
  const found = first.values === null ? tags.filter((tag) => originalTags.includes(tag)) : [];
  const second = found.length > 0 ? await maskFindings(json, found, patterns) : null;
  const findings = tags.map((tag) => ({ tag, count: (found.includes(tag) && second?.counts[tag]) || 0 }));
  return { ...first, json: second?.json ?? first.json, findings, originalTags };
}

function maskValues(json: string, { shape }: MaskingOptions): Pick<MaskedOutput, "json" | "values" | "failure"> {
  const masker = new ValueMasker();
  try {
    const masked = (shape === "envelope" ? maskEnvelope : maskOutputValue)(JSON.parse(json), masker);
    return { json: JSON.stringify(masked), values: masker.count, failure: null };
  } catch (error) {
    if (error instanceof BinaryContent) return { json, values: null, failure: "the output is not text" };
    throw error;
  }
}

/** In an envelope, these keys describe a part or repeat the call's own argument, so their values are kept. */
const DESCRIBING_KEYS = new Set(["type", "filePath"]);

/** Masks an envelope. Its keys and numbers are the tool's own, and every other string in it is a file's text. */
function maskEnvelope(value: unknown, masker: ValueMasker): unknown {
  if (typeof value === "string") return masker.text(value);
  if (typeof value !== "object" || value === null) return value;
  if (Array.isArray(value)) return value.map((item) => maskEnvelope(item, masker));
  if ("base64" in value) throw new BinaryContent();
  return Object.fromEntries(
    Object.entries(value).map(([key, member]) => [
      key,
      typeof member === "string" && DESCRIBING_KEYS.has(key) ? member : maskEnvelope(member, masker),
    ]),
  );
}

/** Tools commonly return a file's text, or an error's, under one of these keys. */
const TEXT_KEYS = new Set(["content", "contents", "text", "message"]);

/**
 * MCP's own members, with the few values that each can have. They are kept, because a result is invalid without them
 * and they reveal nothing.
 */
const PROTOCOL_VALUES = new Map([
  ["type", /^(?:text|resource|resource_link)$/],
  ["role", /^(?:user|assistant)$/],
  ["resultType", /^complete$/],
  ["cacheScope", /^(?:public|private)$/],
  ["ttlMs", /^\d+$/],
]);

/** An output that is a string is a file's text. A string deeper in an output is most often one value. */
function maskOutputValue(value: unknown, masker: ValueMasker): unknown {
  return typeof value === "string" ? masker.text(value) : maskData(value, masker);
}

function maskData(value: unknown, masker: ValueMasker): unknown {
  if (value === null || value === "" || typeof value === "boolean") return value;
  if (typeof value !== "object") return masker.value();
  if (Array.isArray(value)) return value.map((item) => maskData(item, masker));
  const type = "type" in value ? value.type : null;
  if (type === "image" || type === "audio" || ("blob" in value && "uri" in value)) throw new BinaryContent();
  const isKept = (key: string, member: unknown) =>
    typeof member !== "object" && PROTOCOL_VALUES.get(key)?.test(String(member));
  return Object.fromEntries(
    Object.entries(value).flatMap(([key, member]) => {
      if (isKept(key, member)) return [[key, member]];
      // A content block may do without these hints, and would be invalid with placeholders in them.
      if (isKept("type", type) && ["annotations", "icons", "size"].includes(key)) return [];
      return [[masker.name(key), TEXT_KEYS.has(key) ? maskOutputValue(member, masker) : maskData(member, masker)]];
    }),
  );
}
