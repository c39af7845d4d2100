/** Writes Avro's primitive types to a buffer. */

const SLAB_BYTES = 32 * 1024;
/** Up to this length, a string's length takes one byte, and a loop is quicker than a call into native code. */
const SHORT_BYTES_MAX = 63;
const LONG_BYTES_MAX = 8;

/** Writes one value at a time. Values lie side by side in shared slabs of memory, as Node's own small buffers do. */
export class ByteWriter {
  #slab = Buffer.allocUnsafeSlow(SLAB_BYTES);
  #start = 0;
  #position = 0;

  /** Starts a value. It discards whatever an earlier value left behind when it was refused. */
  begin(header: Buffer): void {
    this.#position = this.#start;
    this.#raw(header);
  }

  end(): Buffer {
    const value = this.#slab.subarray(this.#start, this.#position);
    this.#start = this.#position;
    // A large value keeps its slab to itself, so that small ones do not keep it alive.
    if (this.#slab.length > SLAB_BYTES) this.#moveTo(SLAB_BYTES);
    return value;
  }

  boolean(value: unknown): void {
    if (typeof value !== "boolean") refuse("boolean", value);
    this.#makeRoom(1);
    this.#slab[this.#position++] = value ? 1 : 0;
  }

  long(value: unknown): void {
    if (typeof value !== "number" || !Number.isSafeInteger(value)) refuse("long", value);
    this.#makeRoom(LONG_BYTES_MAX);
    // Zigzag, without doubling a number that may be too large for that.
    const magnitude = value < 0 ? -value - 1 : value;
    let byte = ((magnitude & 0x3f) << 1) | (value < 0 ? 1 : 0);
    for (let rest = Math.floor(magnitude / 64); rest > 0; rest = Math.floor(rest / 128)) {
      this.#slab[this.#position++] = byte | 0x80;
      byte = rest & 0x7f;
    }
    this.#slab[this.#position++] = byte;
  }

  string(value: unknown): void {
    if (typeof value !== "string") refuse("string", value);
    if (value.length <= SHORT_BYTES_MAX && this.#ascii(value)) return;
    const length = Buffer.byteLength(value);
    this.long(length);
    this.#makeRoom(length);
    this.#position += this.#slab.write(value, this.#position);
  }

  bytes(value: unknown): void {
    if (!(value instanceof Uint8Array)) refuse("bytes", value);
    this.long(value.length);
    this.#raw(value);
  }

  /** Returns false, with nothing written, if the text is not all ASCII. */
  #ascii(text: string): boolean {
    const { length } = text;
    this.#makeRoom(1 + length);
    const slab = this.#slab;
    const start = this.#position + 1;
    let allBits = 0;
    for (let index = 0; index < length; index++) {
      const code = text.charCodeAt(index);
      slab[start + index] = code;
      allBits |= code;
    }
    if (allBits >= 0x80) return false;
    slab[start - 1] = length << 1;
    this.#position = start + length;
    return true;
  }

  #raw(bytes: Uint8Array): void {
    this.#makeRoom(bytes.length);
    this.#slab.set(bytes, this.#position);
    this.#position += bytes.length;
  }

  #makeRoom(bytes: number): void {
    if (this.#position + bytes <= this.#slab.length) return;
    this.#moveTo(Math.max(SLAB_BYTES, Math.ceil(1.25 * (this.#position - this.#start + bytes))));
  }

  #moveTo(slabBytes: number): void {
    const slab = Buffer.allocUnsafeSlow(slabBytes);
    this.#position = this.#slab.copy(slab, 0, this.#start, this.#position);
    this.#start = 0;
    this.#slab = slab;
  }
}

/** Throws the error for a value that does not fit its type. */
export function refuse(type: string, value: unknown): never {
  // Only numbers are shown, as text may be a user's.
  throw new TypeError(`Avro's ${type} cannot hold ${typeof value === "number" ? value : `this ${typeof value}`}`);
}
