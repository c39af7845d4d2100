/**
 * Scans JSON text for what JSON.parse either hides or finds out too late: its size, repeated keys and long integers.
 */
import { limits } from "../limits.ts";
import type { Problem } from "../refusal.ts";

const [QUOTE, BACKSLASH, COLON, COMMA, MINUS, ZERO, NINE] = [0x22, 0x5c, 0x3a, 0x2c, 0x2d, 0x30, 0x39];
const [OPEN_LIST, CLOSE_LIST, OPEN_OBJECT, CLOSE_OBJECT] = [0x5b, 0x5d, 0x7b, 0x7d];
const NUMBER = /[\d.eE+-]+/y;

/**
 * Finds nesting that is too deep, or too many lists and objects. It runs before parsing, so the text may be anything.
 */
export function findExcess(json: string): Problem | null {
  let [depth, containers] = [0, 0];
  for (let at = 0; at < json.length; at++) {
    const code = json.charCodeAt(at);
    if (code === QUOTE) at = endOfString(json, at);
    const change = depthChange(code);
    depth += change;
    if (change <= 0) continue;
    if (depth > limits.nestingMax) {
      return { loc: ["body"], msg: `nests deeper than ${limits.nestingMax} levels`, type: "too_deep" };
    }
    if (++containers > limits.containersMax) {
      return { loc: ["body"], msg: `holds more than ${limits.containersMax} lists and objects`, type: "too_big" };
    }
  }
  return null;
}

/** A list or an object that is being read. Only an object has `keys`. */
type Open = { step: string | number; readonly keys: Set<string> | null };

/**
 * Finds where two parsers could read valid JSON differently, so that the call judged would not be the call made.
 * The top-level member named `verbatim` is passed over.
 */
export function findAmbiguity(json: string, verbatim: string | undefined): Problem | null {
  const open: Open[] = [];
  const problem = (msg: string, type: string): Problem => ({
    loc: ["body", ...open.map(({ step }) => step)],
    msg,
    type,
  });
  let [keyStart, keyEnd] = [0, 0];
  for (let at = 0; at < json.length; at++) {
    const code = json.charCodeAt(at);
    const inner = open[open.length - 1];
    if (code === QUOTE) {
      keyStart = at;
      at = endOfString(json, at);
      keyEnd = at;
    } else if (code === COLON && inner?.keys) {
      const key = stringAt(json, keyStart, keyEnd);
      inner.step = key;
      if (inner.keys.has(key)) return problem("is given twice", "repeated_key");
      inner.keys.add(key);
      if (open.length === 1 && key === verbatim) at = endOfValue(json, at + 1) - 1;
    } else if (code === COMMA && typeof inner?.step === "number") {
      inner.step++;
    } else if (code >= ZERO && code <= NINE) {
      NUMBER.lastIndex = at;
      const [digits = "0"] = NUMBER.exec(json) ?? [];
      if (!Number.isFinite(Number(digits))) return problem("is too large for a 64-bit float", "too_big");
      at += digits.length - 1;
    } else if (depthChange(code) > 0) {
      open.push(code === OPEN_LIST ? { step: 0, keys: null } : { step: "", keys: new Set() });
    } else if (depthChange(code) < 0) {
      open.pop();
    }
  }
  return null;
}

/**
 * Finds the value of one member of a valid JSON object, so that it can be kept as it was sent. Parsing and printing it
 * again would round long numbers: a 19-digit card would be missed, and a 64-bit id would come back as another.
 */
export function memberSpan(json: string, name: string): { start: number; end: number } | undefined {
  for (let keyStart = json.indexOf('"'); keyStart !== -1; ) {
    const colon = json.indexOf(":", endOfString(json, keyStart));
    const end = endOfValue(json, colon + 1);
    if (JSON.parse(json.slice(keyStart, colon)) === name) return { start: colon + 1, end };
    keyStart = json.indexOf('"', end);
  }
  return undefined;
}

/** Rewrites valid JSON so that each integer that JSON.parse would round becomes a string of the mark and its digits. */
export function quoteLongIntegers(json: string, mark: string): string {
  let [quoted, copiedTo] = ["", 0];
  for (let at = 0; at < json.length; at++) {
    const code = json.charCodeAt(at);
    if (code === QUOTE) at = endOfString(json, at);
    if (code !== MINUS && (code < ZERO || code > NINE)) continue;
    NUMBER.lastIndex = at;
    const [digits = "0"] = NUMBER.exec(json) ?? [];
    if (/^-?\d{16,}$/.test(digits) && !Number.isSafeInteger(Number(digits))) {
      quoted += `${json.slice(copiedTo, at)}"${mark}${digits}"`;
      copiedTo = at + digits.length;
    }
    at += digits.length - 1;
  }
  return quoted + json.slice(copiedTo);
}

/** The place of the comma or the brace that follows a member's value. */
function endOfValue(json: string, start: number): number {
  let depth = 0;
  for (let at = start; at < json.length; at++) {
    const code = json.charCodeAt(at);
    if (code === QUOTE) at = endOfString(json, at);
    else if (depth === 0 && (code === COMMA || code === CLOSE_OBJECT)) return at;
    else depth += depthChange(code);
  }
  return json.length;
}

function stringAt(json: string, opening: number, closing: number): string {
  const inner = json.slice(opening + 1, closing);
  return inner.includes("\\") ? JSON.parse(`"${inner}"`) : inner;
}

function depthChange(code: number): number {
  if (code === OPEN_LIST || code === OPEN_OBJECT) return 1;
  return code === CLOSE_LIST || code === CLOSE_OBJECT ? -1 : 0;
}

function endOfString(json: string, start: number): number {
  for (let at = json.indexOf('"', start + 1); at !== -1; at = json.indexOf('"', at + 1)) {
    let backslashes = 0;
    while (json.charCodeAt(at - 1 - backslashes) === BACKSLASH) backslashes++;
    if (backslashes % 2 === 0) return at;
  }
  return json.length;
}
