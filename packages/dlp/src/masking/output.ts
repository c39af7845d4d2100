/** Replaces what a policy wants hidden in a tool's output, before a model sees it. */
import { PLACEHOLDER } from "../detect/placeholder.ts";
import { scan } from "../scan.ts";
import { maskFindings } from "./findings.ts";
import { ValueMasker } from "./values.ts";

export type MaskingOrder = {
  /** Whether every value is masked, as in a credential file. */
  readonly values: boolean;
  readonly tags: readonly string[];
  readonly patterns: readonly { readonly tag: string; readonly pattern: string }[];
  /** A `value` is all data. An `envelope` is a protocol's or a tool's own shape, which must stay valid. */
  readonly shape: "value" | "envelope";
};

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

/** In an envelope, these say what a part is, or repeat the call's own argument. */
const DESCRIBING_KEYS = new Set(["type", "mimeType", "uri", "filePath", "role", "resultType", "cacheScope"]);
/** In an envelope, these hold whatever a server likes. */
const DATA_KEYS = new Set(["structuredContent", "_meta"]);
const BINARY_KEYS = new Set(["base64", "blob", "data"]);

class BinaryContent extends Error {}

/** `json` is the output's JSON text. It throws, as `scan` does, for one that is nested too deeply. */
export async function maskOutput(json: string, order: MaskingOrder): Promise<MaskedOutput> {
  const { tags, patterns } = order;
  const originalTags = await scan(json, patterns);
  const first = order.values ? maskValues(json, order) : { json, values: null, failure: null };
  const found = first.values === null ? tags.filter((tag) => originalTags.includes(tag)) : [];
  const second = found.length > 0 ? await maskFindings(json, found, patterns, PLACEHOLDER) : null;
  const findings = tags.map((tag) => ({ tag, count: (found.includes(tag) && second?.counts[tag]) || 0 }));
  return { ...first, json: second?.json ?? first.json, findings, originalTags };
}

function maskValues(json: string, { shape }: MaskingOrder): Pick<MaskedOutput, "json" | "values" | "failure"> {
  const masker = new ValueMasker(PLACEHOLDER);
  try {
    const masked = maskIn(JSON.parse(json), shape === "envelope", masker);
    return { json: JSON.stringify(masked), values: masker.count, failure: null };
  } catch (error) {
    if (error instanceof BinaryContent) return { json, values: null, failure: "the output is not text" };
    throw error;
  }
}

/** In an envelope every string is a file's text. In data only the whole output is, and a string below it is one value. */
function maskIn(value: unknown, isEnvelope: boolean, masker: ValueMasker): unknown {
  if (typeof value === "string") return masker.text(value);
  if (!isEnvelope) return maskData(value, masker);
  if (typeof value !== "object" || value === null) return value;
  if (Array.isArray(value)) return value.map((item) => maskIn(item, true, masker));
  return Object.fromEntries(
    Object.entries(value).map(([key, member]) => {
      if (typeof member === "string" && BINARY_KEYS.has(key)) throw new BinaryContent();
      const isKept = typeof member === "string" && DESCRIBING_KEYS.has(key);
      return [key, isKept ? member : maskIn(member, !DATA_KEYS.has(key), masker)];
    }),
  );
}

/** Tools commonly return a file's text, or an error's, under one of these keys. */
const TEXT_KEYS = new Set(["content", "contents", "text", "message"]);

function maskData(value: unknown, masker: ValueMasker): unknown {
  if (value === null || value === "" || typeof value === "boolean") return value;
  if (typeof value !== "object") return masker.value();
  if (Array.isArray(value)) return value.map((item) => maskData(item, masker));
  return Object.fromEntries(
    Object.entries(value).map(([key, member]) => [
      masker.name(key),
      typeof member === "string" && TEXT_KEYS.has(key) ? masker.text(member) : maskData(member, masker),
    ]),
  );
}
