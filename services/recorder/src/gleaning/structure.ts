/** An output's fields, as its tool wrote them. Text inside a field is an outsider's, and is never taken apart. */

import { type Literal, parseLiteral } from "@headgate/dlp/literal";
import { type Json, provenanceLimits, type Result } from "@headgate/policy";
import { FAILSAFE_SCHEMA, load, nullCoreTag } from "js-yaml";
import { parsePrinted } from "./printed.ts";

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

/** The text itself if it is prose. Undefined if it starts like a structure, and is not wholly one. */
function bodyOf(written: string): Json | undefined {
  const text = written.trim();
  // Not tried as YAML if it fails: the two quote differently, so a string could close early and add fields.
  if (/^(?:[[{(]|[A-Za-z][\w.]{0,127}\()/.test(text)) return parsePrinted(text);
  if (!/^(?:---\s|- |[^\n:]{1,128}:\s)/.test(text)) return written;
  try {
    const value = load(written, YAML_OPTIONS);
    return isContainer(value) ? value : written;
  } catch {
    return undefined;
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

/** Stops a little past the most that is fingerprinted, so that the rest is known to be there. */
function textsOf(root: Json): string[] {
  const texts: string[] = [];
  let charCount = 0;
  const visit = (value: Json): void => {
    if (value === null || charCount > provenanceLimits.textCharsMax + 1) return;
    if (Array.isArray(value)) value.forEach(visit);
    else if (typeof value === "object") Object.entries(value).forEach(visit);
    else {
      texts.push(String(value));
      charCount += String(value).length + 1;
    }
  };
  visit(root);
  return texts;
}

/** `json` is the output's JSON text. */
export function structureOf(json: string): Structure {
  if (json.length > provenanceLimits.textCharsMax) return { result: null, texts: textsOf(JSON.parse(json)) };
  const output = jsonOf(parseLiteral(json, 0).value ?? "");
  const written = typeof output === "string" ? [output] : blockTexts(output);
  const read = written.map(bodyOf);
  const [inner, isGarbled] = [read.map((body, index) => body ?? written[index] ?? ""), read.includes(undefined)];
  if (typeof output === "string") {
    const [body = output] = inner;
    // YAML drops what follows a #, and the model does not.
    const texts = body !== output && output.includes("#") ? [...textsOf(body), output] : textsOf(body);
    return { result: { envelope: null, whole: body, bodies: [body], isGarbled }, texts };
  }
  const structured = (isObject(output) && output.structuredContent) || null;
  const whole = [output, ...inner];
  return {
    result: { envelope: output, whole, bodies: [output, structured, ...inner], isGarbled },
    texts: textsOf(whole),
  };
}
