/** What is recorded of a tool's output. The caller gets the output itself. */
import { OutputWithheld } from "./errors.ts";
import { fieldOf, kindOf } from "./fields.ts";

const CAUSES_MAX = 8;
/** JSON shows these as empty, while their holder can still read them. */
const READ_LATER = ["Blob", "File", "FormData", "Promise", "ReadableStream", "Response"];
const UTF16_MARKS: Readonly<Record<string, string>> = { "255,254": "utf-16le", "254,255": "utf-16be" };
const NOT_TEXT = /[^\t\n\r -\ufffc]+/g;

export function outputJson(tool: string, output: unknown): string {
  function readable(this: Readonly<Record<string, unknown>>, key: string, value: unknown): unknown {
    // A Buffer's `toJSON` has already made a list of numbers of it.
    const original = this[key];
    if (isBytes(original)) return textIn(original);
    if (typeof value === "bigint") return value.toString();
    if (typeof value !== "object" || value === null || Array.isArray(value)) return value;
    if (value instanceof Map || value instanceof Set) return [...value];
    if (isError(value)) return { ...value, message: errorText(value) };
    if (isReadLater(value)) {
      throw new OutputWithheld(tool, `a ${kindOf(value)} is yet to be read. Read it in the tool, or use guardStream.`);
    }
    return value;
  }
  try {
    return JSON.stringify(output, readable) ?? "null";
  } catch (error) {
    if (error instanceof OutputWithheld) throw error;
    // Not the error's own message, which quotes the output.
    throw new OutputWithheld(tool, "it refers to itself, or cannot be written as JSON.");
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

function isReadLater(value: object): boolean {
  const isIterator = typeof fieldOf(value, "next") === "function" && Symbol.iterator in value;
  return Symbol.asyncIterator in value || isIterator || READ_LATER.includes(kindOf(value));
}
