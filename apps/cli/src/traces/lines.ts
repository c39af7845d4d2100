/** Splits a stream of bytes into numbered lines of text. */

import { isUtf8 } from "node:buffer";
import { getBOMEncoding, TextDecoder } from "@exodus/bytes/encoding-lite.js";

/** The longest line, which fits the largest arguments and the largest output that the API takes. */
export const LINE_CHARS_MAX = 40_000_000;
const BOM_BYTES_MAX = 3;
const LINE_FEED = 0x0a;
const NOT_TEXT = "it is not UTF-8 text. Save the file as UTF-8, or unpack it if it is compressed.";

export type Line = { readonly number: number; readonly text: string };

/** A line past which the file cannot be read. */
export class UnreadableLine extends Error {
  constructor(number: number, cause: string) {
    super(`line ${number}: ${cause}`);
  }
}

/**
 * Yields the lines that are not blank, trimmed, in a batch for each chunk. `node:readline` will not do, because it has
 * no limit, and it also ends a line at U+2028, which JSON allows in a string.
 */
export async function* linesOf(chunks: AsyncIterable<Uint8Array>): AsyncGenerator<Iterable<Line>> {
  let head: Uint8Array = new Uint8Array();
  let splitter: Splitter | undefined;
  for await (const chunk of chunks) {
    if (splitter) yield splitter.take(chunk);
    else {
      head = Buffer.concat([head, chunk]);
      if (head.length < BOM_BYTES_MAX) continue;
      splitter = new Splitter(head);
      yield splitter.take(head);
    }
  }
  if (!splitter) {
    splitter = new Splitter(head);
    yield splitter.take(head);
  }
  yield splitter.finish();
}

class Splitter {
  readonly #decoder;
  #number = 1;
  #pending = "";
  #isAfterReturn = false;

  constructor(head: Uint8Array) {
    this.#decoder = new TextDecoder(getBOMEncoding(head) ?? "utf-8", { fatal: true });
  }

  /** Yields a chunk's lines. The complete lines within it are decoded at once if they are valid UTF-8. */
  *take(chunk: Uint8Array): Generator<Line> {
    const [start, end] = [chunk.indexOf(LINE_FEED) + 1, chunk.lastIndexOf(LINE_FEED) + 1];
    const inner = chunk.subarray(start, end);
    yield* this.#takeByLine(chunk.subarray(0, start));
    const isValid = this.#decoder.encoding === "utf-8" && isUtf8(inner) && !inner.includes(0);
    yield* isValid ? this.#split(this.#decode(inner)) : this.#takeByLine(inner);
    yield* this.#takeByLine(chunk.subarray(end));
  }

  *finish(): Generator<Line> {
    yield* this.#split(`${this.#decode()}\n`);
  }

  /** Decodes up to one line feed at a time, so that a bad byte is reported on its own line. */
  *#takeByLine(chunk: Uint8Array): Generator<Line> {
    for (let start = 0; start < chunk.length; ) {
      const end = chunk.indexOf(LINE_FEED, start) + 1 || chunk.length;
      yield* this.#split(this.#decode(chunk.subarray(start, end)));
      start = end;
    }
  }

  #decode(bytes?: Uint8Array): string {
    try {
      return this.#decoder.decode(bytes, { stream: bytes !== undefined });
    } catch {
      throw new UnreadableLine(this.#number, NOT_TEXT);
    }
  }

  *#split(decoded: string): Generator<Line> {
    if (decoded === "") return;
    if (decoded.includes("\0")) throw new UnreadableLine(this.#number, NOT_TEXT);
    const fresh = this.#isAfterReturn && decoded.startsWith("\n") ? decoded.slice(1) : decoded;
    this.#isAfterReturn = decoded.endsWith("\r");
    const pieces = fresh.split(fresh.includes("\r") ? /\r\n?|\n/ : "\n");
    for (const [index, piece] of pieces.entries()) {
      this.#pending += piece;
      if (this.#pending.length > LINE_CHARS_MAX) {
        const cause = `it is longer than ${LINE_CHARS_MAX} characters. A trace has one JSON object on each line.`;
        throw new UnreadableLine(this.#number, cause);
      }
      if (index === pieces.length - 1) return;
      // Trimming also drops the byte order mark of a file that was joined on.
      const line = { number: this.#number++, text: this.#pending.trim() };
      this.#pending = "";
      if (line.text !== "") yield line;
    }
  }
}
