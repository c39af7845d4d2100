/** Replaces the ids in an upstream's messages with opaque reference tokens, so that the model never sees the ids. */

import { randomBytes } from "node:crypto";
import {
  type Json,
  type JsonObject,
  locateValues,
  REFERENCE_PREFIX,
  type ToolReferences,
  withValuesAt,
} from "@headgate/policy";
import { quoteLongIntegers } from "../../http/json-outline.ts";
import { gatewayLimits } from "../../limits.ts";
import { RawValues, SwapFailure } from "./raw-values.ts";

/** These members of a message are the protocol's own, and a raw id that spells one must not break it. */
const PROTOCOL_MEMBERS = new Set([
  "type",
  "mimeType",
  "blob",
  "role",
  "resultType",
  "requestState",
  "method",
  "mode",
  "level",
  "cacheScope",
]);

/** These members contain whatever a server likes, so no member inside them is the protocol's. */
const DATA_MEMBERS = new Set(["structuredContent", "data", "_meta"]);

/** A reference that was issued during this call, with the raw value that its token stands for. */
export type Issued = {
  readonly token: string;
  readonly kind: string;
  readonly value: string | number;
  readonly labels: Set<string>;
};

/** Swaps ids for tokens in one call's messages: in the fields that the policy names, and wherever else they recur. */
export class ReferenceSwapper {
  readonly #issues: ToolReferences["issues"];
  readonly #issued = new Map<string, Issued>();
  readonly #raw = new RawValues();
  /** Long integers in JSON text are parsed as strings that start with this, so that they keep their digits. */
  readonly #mark = randomBytes(12).toString("hex");

  /** `presented` pairs the values that the call's own tokens stood for with those tokens, as a result may echo them. */
  constructor(issues: ToolReferences["issues"], presented: Iterable<readonly [raw: Json, token: string]>) {
    this.#issues = issues;
    for (const [raw, token] of presented) this.#raw.add(String(raw), token);
  }

  get issued(): readonly Issued[] {
    return [...this.#issued.values()];
  }

  swap<Message extends object>(message: Message): Message {
    if (this.#issues.length === 0 && this.#raw.isEmpty) return message;
    // Every field is swapped before any text is swept, as prose may come ahead of the field that it quotes.
    const swapped = this.#mapData(
      JSON.parse(JSON.stringify(message)),
      (data) => this.#swapFields(data),
      (text) => text,
    );
    const swept = this.#mapData(
      swapped,
      (data) => this.#sweepData(data),
      (text) => this.#raw.sweep(text),
    );
    return JSON.parse(JSON.stringify(swept));
  }

  /**
   * Maps a message's data and its prose. The data is its structured content, the `data` of an error or a log line, and
   * any text that is JSON.
   */
  #mapData(value: Json, onData: (data: Json) => Json, onText: (text: string) => string): Json {
    if (typeof value === "string") return this.#mapText(value, onData) ?? onText(value);
    if (value === null || typeof value !== "object") return value;
    if (Array.isArray(value)) return value.map((item) => this.#mapData(item, onData, onText));
    const isBinary = Object.entries(value).some(
      ([key, type]) => key === "type" && (type === "image" || type === "audio"),
    );
    const mapMember = (key: string, inner: Json): Json => {
      if (typeof inner === "string" && (PROTOCOL_MEMBERS.has(key) || (key === "data" && isBinary))) return inner;
      return DATA_MEMBERS.has(key) ? onData(inner) : this.#mapData(inner, onData, onText);
    };
    return Object.fromEntries(Object.entries(value).map(([key, inner]) => [key, mapMember(key, inner)]));
  }

  #mapText(text: string, onData: (data: Json) => Json): string | undefined {
    if (!isJson(text)) return undefined;
    const data: Json = JSON.parse(quoteLongIntegers(text, this.#mark));
    const mapped = onData(data);
    if (JSON.stringify(mapped) === JSON.stringify(data)) return text;
    return JSON.stringify(mapped, null, text.includes("\n") ? 2 : 0).replace(
      new RegExp(`"${this.#mark}(-?\\d+)"`, "g"),
      "$1",
    );
  }

  #sweepData(data: Json): Json {
    const sweepLeaf = (leaf: string | number): Json => {
      if (typeof leaf === "number") return this.#raw.tokenOf(String(leaf)) ?? leaf;
      if (leaf.startsWith(this.#mark)) return this.#raw.tokenOf(leaf.slice(this.#mark.length)) ?? leaf;
      return this.#mapText(leaf, (inner) => this.#sweepData(inner)) ?? this.#raw.sweep(leaf);
    };
    return mapLeaves(data, sweepLeaf, (key) => this.#raw.sweep(key));
  }

  #swapFields(data: Json): Json {
    // Some servers give their JSON text again as a member of the structured content.
    const swapInText = (leaf: string | number): Json =>
      (typeof leaf === "string" && this.#mapText(leaf, (inner) => this.#swapFields(inner))) || leaf;
    const root: JsonObject = { data };
    const places = this.#issues.flatMap(({ field, kind, labels }) =>
      Array.from(locateValues(root, ["data", ...field.split(".")]))
        .filter(({ isAtEnd }) => isAtEnd)
        .map(({ path, value }) => ({ path, value: this.#tokenFor(value, field, kind, labels) })),
    );
    return mapLeaves(withValuesAt(root, places).data ?? null, swapInText, (key) => key);
  }

  #tokenFor(value: Json, field: string, kind: string, labels: readonly string[]): string {
    const { issuedReferencesMax, referenceCharsMax } = gatewayLimits;
    if (typeof value !== "string" && typeof value !== "number")
      throw new SwapFailure(`'${field}' is neither text nor a number`);
    if (typeof value === "string" ? value.startsWith(this.#mark) : Math.abs(value) > Number.MAX_SAFE_INTEGER) {
      throw new SwapFailure(`'${field}' is an integer past 2^53, which would be rounded`);
    }
    if (String(value).length > referenceCharsMax)
      throw new SwapFailure(`'${field}' is longer than ${referenceCharsMax} characters`);
    const key = JSON.stringify([kind, value]);
    const issued = this.#issued.get(key) ?? {
      token: REFERENCE_PREFIX + randomBytes(32).toString("base64url"),
      kind,
      value,
      labels: new Set(),
    };
    if (this.#issued.set(key, issued).size > issuedReferencesMax)
      throw new SwapFailure(`it holds more than ${issuedReferencesMax} references`);
    for (const label of labels) issued.labels.add(label);
    this.#raw.add(String(value), issued.token);
    return issued.token;
  }
}

function mapLeaves(value: Json, onLeaf: (leaf: string | number) => Json, onKey: (key: string) => string): Json {
  if (value === null || typeof value === "boolean") return value;
  if (typeof value !== "object") return onLeaf(value);
  if (Array.isArray(value)) return value.map((item) => mapLeaves(item, onLeaf, onKey));
  return Object.fromEntries(Object.entries(value).map(([key, inner]) => [onKey(key), mapLeaves(inner, onLeaf, onKey)]));
}

/**
 * Whether the text is a JSON list or object. The first test avoids an exception for most prose, which costs far more.
 */
function isJson(text: string): boolean {
  if (!/^\s*(\{\s*"|\[\s*[-\d"[{tfn])/.test(text) || !/[\]}]/.test(text.trimEnd().slice(-1))) return false;
  try {
    JSON.parse(text);
    return true;
  } catch {
    return false;
  }
}
