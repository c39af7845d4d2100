/** An output's fields, as its tool wrote them. Text inside a field is an outsider's, and is never taken apart. */
import { type Json, provenanceLimits, type Result } from "@headgate/engine";
import { isMap, isPair, isScalar, isSeq, parseDocument } from "yaml";
import { type Literal, parseLiteral } from "../dlp/read/literal.ts";

/** `texts` is all that a model reads, with the quoting of each notation undone. */
export type Structure = { readonly result: Result | null; readonly texts: readonly string[] };

const YAML_DEPTH_MAX = 64;
const NULLS = ["null", "None"];

function jsonOf(literal: Literal): Json {
  if (typeof literal === "string") return NULLS.includes(literal) ? null : literal;
  if (Array.isArray(literal)) return literal.map(jsonOf);
  return Object.fromEntries(literal.keys.map((key, index) => [key, jsonOf(literal.values[index] ?? "")]));
}

function isObject(value: Json | undefined): value is { readonly [key: string]: Json } {
  return typeof value === "object" && value !== null && !Array.isArray(value);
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
  const document = parseDocument(written, {
    schema: "failsafe",
    uniqueKeys: false,
    prettyErrors: false,
    logLevel: "silent",
  });
  return document.errors.length === 0 ? (plainYaml(document.contents, 0) ?? written) : written;
}

/** Undefined for what no tool prints, and what could cost more than its length: aliases, repeated keys, great depth. */
function plainYaml(node: unknown, depth: number): Json | undefined {
  if (node === null) return null;
  if (isScalar(node))
    return node.type === "PLAIN" && ["", "~", "null"].includes(String(node.value)) ? null : String(node.value);
  if (depth === YAML_DEPTH_MAX) return undefined;
  const members = new Map<string, Json>();
  if (!isSeq(node) && !isMap(node)) return undefined;
  for (const [index, item] of node.items.entries()) {
    const key = isPair(item) ? isScalar(item.key) && String(item.key.value) : String(index);
    const value = plainYaml(isPair(item) ? item.value : item, depth + 1);
    if (key === false || value === undefined || members.has(key)) return undefined;
    members.set(key, value);
  }
  return isSeq(node) ? [...members.values()] : Object.fromEntries(members);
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
