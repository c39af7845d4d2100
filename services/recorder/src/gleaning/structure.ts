/** An output's fields, as its tool wrote them. Text inside a field is an outsider's, and is never taken apart. */
import { type Json, provenanceLimits, type Result } from "@headgate/engine";
import { FAILSAFE_SCHEMA, load, nullCoreTag } from "js-yaml";
import { type Literal, parseLiteral } from "../dlp/read/literal.ts";

/** `texts` is all that a model reads, with the quoting of each notation undone. */
export type Structure = { readonly result: Result | null; readonly texts: readonly string[] };

/** Numbers stay as written. With aliases, a short text could stand for a vast one. */
const YAML_OPTIONS = { schema: FAILSAFE_SCHEMA.withTags(nullCoreTag), maxAliases: 0, maxDepth: 64 };
const NULLS = ["null", "None"];

function jsonOf(literal: Literal): Json {
  if (typeof literal === "string") return NULLS.includes(literal) ? null : literal;
  if (Array.isArray(literal)) return literal.map(jsonOf);
  return Object.fromEntries(literal.keys.map((key, index) => [key, jsonOf(literal.values[index] ?? "")]));
}

function isObject(value: Json | undefined): value is { readonly [key: string]: Json } {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** That schema gives nothing but strings, nulls, lists and objects. */
function isContainer(value: unknown): value is Json {
  return typeof value === "object" && value !== null;
}

/** The text itself, unless all of it is JSON, a Python literal or YAML. */
function bodyOf(written: string): Json {
  const text = written.trim();
  // Not tried as YAML if it fails: the two quote differently, so a string could close early and add fields.
  if (/^[[{(]/.test(text)) {
    const { value, end } = parseLiteral(text, 0);
    return value !== undefined && end === text.length ? jsonOf(value) : written;
  }
  if (!/^(?:---\s|- |[^\n:]{1,128}:\s)/.test(text)) return written;
  try {
    const value = load(written, YAML_OPTIONS);
    return isContainer(value) ? value : written;
  } catch {
    return written;
  }
}

/** An MCP result's text blocks. Some harnesses report the list of blocks alone. */
function blockTexts(output: Json): string[] {
  const blocks = isObject(output) ? output.content : output;
  if (!Array.isArray(blocks)) return [];
  return blocks.flatMap((block: Json) =>
    isObject(block) && block.type === "text" && typeof block.text === "string" ? [block.text] : [],
  );
}

function textsOf(value: Json): string[] {
  if (typeof value !== "object") return [String(value)];
  if (value === null) return [];
  return Array.isArray(value)
    ? value.flatMap(textsOf)
    : Object.entries(value).flatMap(([key, member]) => [key, ...textsOf(member)]);
}

/** `json` is the output's JSON text. */
export function structureOf(json: string): Structure {
  const output = jsonOf(parseLiteral(json, 0).value ?? "");
  if (json.length > provenanceLimits.textCharsMax) return { result: null, texts: textsOf(output) };
  if (typeof output === "string") {
    const body = bodyOf(output);
    // YAML drops what follows a #, and the model does not.
    const texts = body !== output && output.includes("#") ? [...textsOf(body), output] : textsOf(body);
    return { result: { envelope: null, whole: body, bodies: [body] }, texts };
  }
  const inner = blockTexts(output).map(bodyOf);
  const structured = (isObject(output) && output.structuredContent) || null;
  const whole = [output, ...inner];
  return { result: { envelope: output, whole, bodies: [output, structured, ...inner] }, texts: textsOf(whole) };
}
