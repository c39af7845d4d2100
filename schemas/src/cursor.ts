/** Reads Avro's primitive types from a buffer. */

/** The longest string that is cached. Names and most ids fit, and digests, which seldom repeat, do not. */
const RECENT_BYTES_MAX = 40;
const RECENT_SLOTS = 2 ** 14;
/** Up to this length, a loop copies faster than a call into native code. */
const LOOPED_BYTES_MAX = 128;

/**
 * Short ASCII strings, by a hash of their bytes. A history names the same few agents, tools and sessions throughout.
 * Finding one here is quicker than a call into native code, and a Map need not hash it again.
 */
const recent = Array.from({ length: RECENT_SLOTS }, () => "");

/** Reads Avro's primitives from part of a buffer, and throws rather than go past that part's end. */
export class Cursor {
  readonly #bytes: Buffer;
  readonly #end: number;
  readonly #copies: boolean;
  #position: number;

  /** With `copies`, values have memory of their own, so that none keeps the buffer alive. */
  constructor(bytes: Buffer, start: number, end: number, copies = false) {
    this.#copies = copies;
    this.#bytes = bytes;
    this.#position = start;
    this.#end = end;
  }

  get isAtEnd(): boolean {
    return this.#position === this.#end;
  }

  boolean(): boolean {
    return this.#byte() !== 0;
  }

  long(): number {
    const first = this.#byte();
    return first < 0x80 ? (first >> 1) ^ -(first & 1) : this.#longFrom(first);
  }

  string(): string {
    const length = this.long();
    if (length === 0) return "";
    const start = this.#pass(length);
    if (length > RECENT_BYTES_MAX) return this.#bytes.toString("utf8", start, this.#position);
    return recentString(this.#bytes, start, length);
  }

  bytes(): Buffer {
    const start = this.#pass(this.long());
    if (!this.#copies) return this.#bytes.subarray(start, this.#position);
    const copy = Buffer.allocUnsafe(this.#position - start);
    if (copy.length > LOOPED_BYTES_MAX) this.#bytes.copy(copy, 0, start, this.#position);
    else for (let index = 0; index < copy.length; index++) copy[index] = this.#bytes[start + index] ?? 0;
    return copy;
  }

  /** Reads the index of an enum's symbol, or of a union's branch. */
  choice(count: number): number {
    const index = this.long();
    if (index < 0 || index >= count) throw new Error(`choice ${index} is not among ${count}`);
    return index;
  }

  /** Reads the number of items in a list's next block. It is 0 at the end of the list. */
  block(): number {
    const count = this.long();
    // A negative count is followed by the block's size.
    if (count < 0) this.skipLong();
    const items = count < 0 ? -count : count;
    // A damaged count would otherwise loop for hours. No list in our schemas has items of zero bytes.
    if (items > this.#end - this.#position) throw new Error("array has more items than bytes");
    return items;
  }

  skipLong(): void {
    while (this.#byte() >= 0x80);
  }

  /** Skips a value of type bytes or string. */
  skipBytes(): void {
    this.#pass(this.long());
  }

  #byte(): number {
    if (this.#position >= this.#end) throw new Error("truncated buffer");
    return this.#bytes[this.#position++] ?? 0;
  }

  /** Moves forward, and returns the position that it started from. */
  #pass(length: number): number {
    const start = this.#position;
    if (length < 0 || length > this.#end - start) throw new Error("truncated buffer");
    this.#position = start + length;
    return start;
  }

  #longFrom(first: number): number {
    let magnitude = (first & 0x7f) >> 1;
    let byte = first;
    for (let weight = 64; byte >= 0x80; weight *= 128) {
      byte = this.#byte();
      magnitude += (byte & 0x7f) * weight;
    }
    const value = first & 1 ? -magnitude - 1 : magnitude;
    // V8 would keep a small number as a float, and slow down whatever it is put in.
    if (magnitude < 2 ** 30) return value | 0;
    if (!Number.isSafeInteger(value)) throw new Error("potential precision loss");
    return value;
  }
}

function recentString(bytes: Buffer, start: number, length: number): string {
  let hash = 0;
  let allBits = 0;
  for (let index = 0; index < length; index++) {
    const byte = bytes[start + index] ?? 0;
    hash = (Math.imul(hash, 31) + byte) | 0;
    allBits |= byte;
  }
  if (allBits >= 0x80) return bytes.toString("utf8", start, start + length);
  const slot = hash & (RECENT_SLOTS - 1);
  const known = recent[slot] ?? "";
  let matched = 0;
  if (known.length === length)
    while (matched < length && known.charCodeAt(matched) === bytes[start + matched]) matched++;
  if (matched === length) return known;
  const fresh = bytes.toString("utf8", start, start + length);
  recent[slot] = fresh;
  return fresh;
}
