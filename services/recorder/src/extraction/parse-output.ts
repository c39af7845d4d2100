/**
 * Parses an output into the fields that its tool wrote, from JSON, Python's notation or YAML. Text inside a field may be
 * an outsider's, and so is never parsed further.
 */

import { isRecord } from "@headgate/common/json";
import { parseExactly, parseJsonAsWritten } from "@headgate/dlp/literal";
import { type Json, type ParsedOutput, provenanceLimits } from "@headgate/policy";
import { FAILSAFE_SCHEMA, load, nullCoreTag } from "js-yaml";

/** A parsed output. `texts` is all that a model reads, with the quoting of each notation undone. */
export type OutputContents = { readonly result: ParsedOutput | null; readonly texts: readonly string[] };

/** Numbers stay as written. Aliases are refused, since they let a short text stand for a vast one. */
const YAML_OPTIONS = { schema: FAILSAFE_SCHEMA.withTags(nullCoreTag), maxAliases: 0, maxDepth: 64 };

/** The failsafe schema gives nothing but strings, nulls, lists and objects. */
function isContainer(value: unknown): value is Json {
  return typeof value === "object" && value !== null;
}

/** Parses a text. Prose is returned as it is, and a text that only starts like a structure gives undefined. */
function parseBody(written: string): Json | undefined {
  const text = written.trim();
  // If this fails, YAML is not tried: the two quote differently, so a string could close early and add fields.
  if (/^(?:[[{(]|[A-Za-z][\w.]{0,127}\()/.test(text)) return parseExactly(text);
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
  const blocks = isRecord(output) ? output.content : output;
  if (!Array.isArray(blocks)) return [];
  return blocks.flatMap((block: Json) =>
    isRecord(block) && block.type === "text" && typeof block.text === "string" ? [block.text] : [],
  );
}

/** All keys and scalars. It stops a little past the most that is fingerprinted, so the caller can tell that more exist. */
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

/** Parses an output, given its JSON text. One that is too long gets its texts, but no fields. */
export function parseOutput(json: string): OutputContents {
  if (json.length > provenanceLimits.textCharsMax) return { result: null, texts: textsOf(JSON.parse(json)) };
  const output = parseJsonAsWritten(json);
  const written = typeof output === "string" ? [output] : blockTexts(output);
  const read = written.map(parseBody);
  const [inner, isGarbled] = [read.map((body, index) => body ?? written[index] ?? ""), read.includes(undefined)];
  if (typeof output === "string") {
    const [body = output] = inner;
    // YAML drops what follows a #, and the model does not.
    const texts = body !== output && output.includes("#") ? [...textsOf(body), output] : textsOf(body);
    return { result: { envelope: null, whole: body, bodies: [body], isGarbled }, texts };
  }
  const structured = (isRecord(output) && output.structuredContent) || null;
  const whole = [output, ...inner];
  return {
    result: { envelope: output, whole, bodies: [output, structured, ...inner], isGarbled },
    texts: textsOf(whole),
  };
}
