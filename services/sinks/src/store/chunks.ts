/** Stores the audit index's events as lines of text in compressed chunks. Events are numbered in log order. */

import { deflateSync, inflateSync } from "node:zlib";
import type { Database, Statement } from "better-sqlite3";
import { UnusableIndex } from "./database.ts";

/**
 * The most lines in a chunk. More would compress little better, and a page of scattered events decompresses one chunk
 * for each.
 */
const LINES_MAX = 32;
const CHARS_MAX = 64 * 1024;

/** An event's position in the log: its decision's offset, and its index among that decision's events. */
export type Position = { readonly offset: number; readonly index: number };
/** One stored event. `json` is empty if it was erased. The line stays, so that the other events keep their numbers. */
export type Line = Position & { readonly atMs: number; readonly json: string };

/** A decompressed chunk. `first` is the number of its first line. */
export type Chunk = { readonly first: number; readonly lines: readonly string[] };

/** A range of event numbers that includes `low` and excludes `high`. */
export type NumberRange = { readonly low: number; readonly high: number };

type Row = { last: number; lines: Buffer };

/** Parses the line with this number out of a chunk. */
export function parseLine({ first, lines }: Chunk, number: number): Line {
  const [offset, index, atMs, json] = lines[number - first]?.split("\t") ?? [];
  if (json === undefined) throw new UnusableIndex(`event ${number} is indexed, and is not stored`);
  return { offset: Number(offset), index: Number(index), atMs: Number(atMs), json };
}

/**
 * The `chunks` table. Offsets never decrease as numbers increase, so an offset can be mapped to a number. Times
 * decrease only where a wrong clock was corrected, and `time_reversals` lists those few numbers.
 */
export class Chunks {
  readonly #from: Readonly<Record<"number" | "offset", Statement<[number], Row>>>;
  readonly #put: Statement<[last: number, offset: number, lines: Buffer]>;
  readonly #addReversal: Statement<[number: number]>;
  readonly #reversals: Statement<[after: number, before: number], number>;
  readonly #remove: Statement<[last: number]>;

  constructor(database: Database) {
    const from = (column: string) =>
      database.prepare<[number], Row>(
        `SELECT last_number AS last, lines FROM chunks WHERE ${column} >= ? ORDER BY ${column}, last_number`,
      );
    this.#from = { number: from("last_number"), offset: from("last_offset") };
    this.#put = database.prepare("INSERT OR REPLACE INTO chunks VALUES (?, ?, ?)");
    this.#addReversal = database.prepare("INSERT INTO time_reversals VALUES (?)");
    this.#reversals = database
      .prepare<[number, number], number>(
        "SELECT number FROM time_reversals WHERE number > ? AND number < ? ORDER BY number",
      )
      .pluck();
    this.#remove = database.prepare("DELETE FROM chunks WHERE last_number = ?");
  }

  /** Returns the chunk that contains this number, or else the next chunk. */
  from(number: number): Chunk | undefined {
    const row = this.#from.number.get(number);
    return row && unpack(row);
  }

  /** The number of the first event at or after the position. */
  numberAt({ offset, index }: Position): number | undefined {
    return firstOf(this.#from.offset.iterate(offset), (line) => (line.offset - offset || line.index - index) >= 0);
  }

  /** The parts of a range of stored numbers whose events are from `sinceMs` on and before `untilMs`, lowest first. */
  within({ low, high }: NumberRange, sinceMs: number | null, untilMs: number | null): NumberRange[] {
    const starts = [low, ...this.#reversals.all(low, high)];
    return starts.map((start, index) => {
      const range = { low: start, high: starts[index + 1] ?? high };
      return {
        low: sinceMs === null ? range.low : this.#numberAtTime(range, sinceMs),
        high: untilMs === null ? range.high : this.#numberAtTime(range, untilMs),
      };
    });
  }

  /** Finds the first event at or after a time by binary search. Times must not decrease within the range. */
  #numberAtTime({ low, high }: NumberRange, atMs: number): number {
    let chunk: Chunk | undefined;
    while (low < high) {
      const middle = Math.floor((low + high) / 2);
      if (chunk?.lines[middle - chunk.first] === undefined) chunk = this.from(middle);
      if (chunk && parseLine(chunk, middle).atMs < atMs) low = middle + 1;
      else high = middle;
    }
    return low;
  }

  /** Appends events. The last chunk is filled first, so events compress equally well however slowly they arrive. */
  append(firstNumber: number, added: readonly Line[]): void {
    if (added.length === 0) return;
    const tail = this.from(firstNumber - 1);
    const open = tail && !isFull(tail.lines) ? tail : { first: firstNumber, lines: [] };
    if (open === tail) this.#remove.run(firstNumber - 1);
    let [first, lines] = [open.first, [...open.lines]];
    let previousMs = tail ? parseLine(tail, firstNumber - 1).atMs : 0;
    for (const line of added) {
      if (line.atMs < previousMs) this.#addReversal.run(first + lines.length);
      previousMs = line.atMs;
      lines.push(textOf(line));
      if (!isFull(lines)) continue;
      this.#write({ first, lines });
      [first, lines] = [first + lines.length, []];
    }
    if (lines.length > 0) this.#write({ first, lines });
  }

  /** Erases and returns the event at this position, if there is one. */
  erase(position: Position): { readonly number: number; readonly json: string } | undefined {
    const number = this.numberAt(position);
    const chunk = number === undefined ? undefined : this.from(number);
    if (number === undefined || !chunk) return undefined;
    const line = parseLine(chunk, number);
    if (line.offset !== position.offset || line.index !== position.index || line.json === "") return undefined;
    this.#write({ ...chunk, lines: chunk.lines.with(number - chunk.first, textOf({ ...line, json: "" })) });
    return { number, json: line.json };
  }

  /** Drops that many lines from the start of the chunk. */
  trim({ first, lines }: Chunk, count: number): void {
    if (count === lines.length) this.#remove.run(first + count - 1);
    else this.#write({ first: first + count, lines: lines.slice(count) });
  }

  #write(chunk: Chunk): void {
    const last = chunk.first + chunk.lines.length - 1;
    const { offset } = parseLine(chunk, last);
    this.#put.run(last, offset, deflateSync(chunk.lines.join("\n"), { level: 3 }));
  }
}

function textOf({ offset, index, atMs, json }: Line): string {
  return `${offset}\t${index}\t${atMs}\t${json}`;
}

function isFull(lines: readonly string[]): boolean {
  return lines.length >= LINES_MAX || lines.reduce((chars, line) => chars + line.length, 0) >= CHARS_MAX;
}

function firstOf(rows: Iterable<Row>, isWanted: (line: Line) => boolean): number | undefined {
  for (const row of rows) {
    const chunk = unpack(row);
    const index = chunk.lines.findIndex((_, each) => isWanted(parseLine(chunk, chunk.first + each)));
    if (index !== -1) return chunk.first + index;
  }
  return undefined;
}

function unpack(row: Row): Chunk {
  try {
    const lines = inflateSync(row.lines, { chunkSize: CHARS_MAX }).toString().split("\n");
    return { first: row.last - lines.length + 1, lines };
  } catch (cause) {
    throw new UnusableIndex(`the events up to ${row.last} fail their checksum`, { cause });
  }
}
