/** The bytes before a value, which name its schema. */
import type avro from "avsc";
import { fingerprint } from "./avro-types.ts";

const SINGLE_OBJECT_MARKER = Buffer.from([0xc3, 0x01]);
const SINGLE_OBJECT_HEADER_BYTES = 10;
const CONFLUENT_HEADER_BYTES = 5;

/** The header of Avro's single-object encoding, which holds the schema's fingerprint. */
export function singleObjectHeader(type: avro.Type): Buffer {
  const header = Buffer.alloc(SINGLE_OBJECT_HEADER_BYTES);
  header.writeBigUInt64LE(fingerprint(type), SINGLE_OBJECT_MARKER.copy(header));
  return header;
}

/** The header of the Confluent wire format, which holds the schema's id in the registry. */
export function confluentHeader(id: number): Buffer {
  const header = Buffer.alloc(CONFLUENT_HEADER_BYTES);
  header.writeInt32BE(id, 1);
  return header;
}

/** What a value's header says, or null if it has neither header. */
export function readHeader(bytes: Buffer): { readonly fingerprint: string } | { readonly id: number } | null {
  if (bytes.length >= SINGLE_OBJECT_HEADER_BYTES && startsWith(bytes, SINGLE_OBJECT_MARKER))
    return { fingerprint: bytes.toString("hex", SINGLE_OBJECT_MARKER.length, SINGLE_OBJECT_HEADER_BYTES) };
  return bytes.length >= CONFLUENT_HEADER_BYTES && bytes[0] === 0 ? { id: bytes.readInt32BE(1) } : null;
}

// Buffer.compare would cross into native code for ten bytes, once a record.
export function startsWith(bytes: Buffer, prefix: Buffer, start = 0, end = bytes.length): boolean {
  if (end - start < prefix.length) return false;
  for (let index = 0; index < prefix.length; index++) if (bytes[start + index] !== prefix[index]) return false;
  return true;
}
