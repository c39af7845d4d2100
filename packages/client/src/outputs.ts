/** Turns whatever a tool returns or throws into the JSON that is recorded. */
import { OutputWithheld } from "./errors.ts";
import { fieldOf, kindOf } from "./fields.ts";

const CAUSES_MAX = 8;
/** The server takes no larger body. */
const BYTES_MAX = 32 * 1024 * 1024;
const BOXES = ["Boolean", "Number", "String"];
/** JSON shows these types as empty, although whoever has the object can still read its contents. */
const READ_LATER = ["Blob", "File", "FormData", "Promise", "ReadableStream", "Response"];
const UTF16_MARKS: Readonly<Record<string, string>> = { "255,254": "utf-16le", "254,255": "utf-16be" };
const NOT_TEXT = /[^\t\n\r -\ufffc]+/g;

export function outputJson(tool: string, output: unknown): string {
  const ancestors = new Set<unknown>();

  // A replacer would not do: JSON.stringify would first call a Buffer's `toJSON`, and a large file would exhaust the
  // heap.
  function readable(given: unknown): unknown {
    if (isBytes(given)) {
      if (given.byteLength <= BYTES_MAX) return textIn(given);
      throw new OutputWithheld(tool, `it is larger than ${BYTES_MAX} bytes.`);
    }
    const toJson = fieldOf(given, "toJSON");
    const value: unknown = typeof toJson === "function" ? toJson.call(given) : given;
    if (typeof value === "bigint") return value.toString();
    if (typeof value === "function") return undefined;
    if (typeof value !== "object" || value === null || BOXES.includes(kindOf(value))) return value;
    if (ancestors.has(given)) throw new OutputWithheld(tool, "it refers to itself.");
    ancestors.add(given);
    const members = membersOf(value);
    ancestors.delete(given);
    return members;
  }

  function membersOf(value: object): unknown {
    if (isList(value)) return Array.from(value, readable);
    if (isReadLater(value)) {
      throw new OutputWithheld(tool, `a ${kindOf(value)} is yet to be read. Read it in the tool, or use guardStream.`);
    }
    const fields = isError(value) ? { ...value, message: errorText(value) } : value;
    return Object.fromEntries(Object.entries(fields).map(([key, member]) => [key, readable(member)]));
  }

  try {
    return JSON.stringify(readable(output)) ?? "null";
  } catch (error) {
    if (error instanceof OutputWithheld) throw error;
    // The error's own message is left out, because it may quote the output.
    throw new OutputWithheld(tool, "it cannot be written as JSON.");
  }
}

/** What a framework may show of a thrown value. */
export function thrownOutput(thrown: unknown): unknown {
  return isError(thrown) ? errorText(thrown) : thrown;
}

export function isBytes(value: unknown): value is ArrayBufferView | ArrayBuffer {
  return ArrayBuffer.isView(value) || kindOf(value) === "ArrayBuffer";
}

export function bytesOf(bytes: ArrayBufferView | ArrayBuffer): Uint8Array {
  return ArrayBuffer.isView(bytes)
    ? new Uint8Array(bytes.buffer, bytes.byteOffset, bytes.byteLength)
    : new Uint8Array(bytes);
}

function textIn(source: ArrayBufferView | ArrayBuffer): string {
  const bytes = bytesOf(source);
  const encoding = UTF16_MARKS[bytes.subarray(0, 2).join()] ?? "utf-8";
  return new TextDecoder(encoding).decode(bytes).replace(NOT_TEXT, " ");
}

function isError(value: unknown): value is Error {
  return value instanceof Error || kindOf(value) === "Error";
}

function errorText(error: Error): string {
  const lines: string[] = [];
  for (let at: unknown = error; lines.length <= CAUSES_MAX; at = fieldOf(at, "cause")) {
    if (isError(at)) lines.push(`${at.name}: ${at.message}`);
    else if (typeof at === "string") lines.push(at);
    else break;
  }
  return lines.join("\n");
}

function isList(value: object): value is Iterable<unknown> {
  return ["Array", "Map", "Set"].includes(kindOf(value));
}

function isReadLater(value: object): boolean {
  const isIterator = typeof fieldOf(value, "next") === "function" && Symbol.iterator in value;
  return Symbol.asyncIterator in value || isIterator || READ_LATER.includes(kindOf(value));
}
