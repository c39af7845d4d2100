import type avro from "avsc";
import history from "../avro/history.json" with { type: "json" };
import { fingerprint, readerType, writerType } from "./avro-types.ts";
import type { Registry } from "./registry.ts";
import { TOPICS, type Topic } from "./topics.ts";
import { schemaText, type ValueOf } from "./values.ts";

const SINGLE_OBJECT_MARKER = Buffer.from([0xc3, 0x01]);
const SINGLE_OBJECT_HEADER_BYTES = 10;
const CONFLUENT_HEADER_BYTES = 5;
const SCRATCH = Buffer.allocUnsafeSlow(64 * 1024);

export class Undecodable {
  readonly reason: string;

  constructor(reason: string) {
    this.reason = reason;
  }
}

/** How to read the values that start with one header. No resolver means that the writer's schema is ours. */
type Reading = { readonly header: Buffer; readonly resolver: avro.Resolver | undefined };

/** Writes one wire format, and reads both: Confluent's, and Avro's single-object encoding. */
export class Codec<T extends Topic> {
  readonly #topic: T;
  readonly #type: avro.Type;
  readonly #registry: Registry | undefined;
  readonly #header: Buffer;
  readonly #readings: Reading[];

  constructor(topic: T, registered?: { readonly registry: Registry; readonly id: number }) {
    const text = schemaText(topic);
    const ownHeader = singleObjectHeader(writerType(text));
    this.#topic = topic;
    this.#type = readerType(text);
    this.#registry = registered?.registry;
    this.#header = registered ? confluentHeader(registered.id) : ownHeader;
    this.#readings = [this.#header, ownHeader].map((header) => ({ header, resolver: undefined }));
  }

  encode(value: ValueOf<T>): Buffer {
    const start = this.#header.copy(SCRATCH);
    const end = this.#type.encode(value, SCRATCH, start);
    if (end >= 0) return Buffer.from(SCRATCH.subarray(0, end));
    // A negative end is the number of bytes that were lacking.
    const large = Buffer.allocUnsafe(SCRATCH.length - end);
    this.#type.encode(value, large, this.#header.copy(large));
    return large;
  }

  /** Pairs each record with its value. It rejects only when the registry cannot be reached, which is worth a retry. */
  async decodeAll<R extends { readonly value: Buffer | null }>(
    records: readonly R[],
  ): Promise<[record: R, value: ValueOf<T> | Undecodable][]> {
    const decoded: [R, ValueOf<T> | Undecodable][] = [];
    for (const record of records) {
      const bytes = record.value ?? Buffer.alloc(0);
      const reading = this.#readings.find(({ header }) => startsWith(bytes, header)) ?? (await this.#learn(bytes));
      decoded.push([record, reading instanceof Undecodable ? reading : this.#decode(bytes, reading)]);
    }
    return decoded;
  }

  #decode(bytes: Buffer, { header, resolver }: Reading): ValueOf<T> | Undecodable {
    try {
      return this.#type.fromBuffer(bytes.subarray(header.length), resolver);
    } catch (error) {
      return new Undecodable(`the value does not fit its schema: ${error}`);
    }
  }

  async #learn(bytes: Buffer): Promise<Reading | Undecodable> {
    const found = await this.#findWriter(bytes);
    if (found instanceof Undecodable) return found;
    try {
      const reading = { header: found.header, resolver: this.#type.createResolver(found.writer) };
      this.#readings.push(reading);
      return reading;
    } catch (error) {
      return new Undecodable(`the writer's schema cannot be read as ${this.#topic}: ${String(error).slice(0, 200)}`);
    }
  }

  async #findWriter(bytes: Buffer): Promise<{ header: Buffer; writer: avro.Type } | Undecodable> {
    if (bytes.length >= SINGLE_OBJECT_HEADER_BYTES && startsWith(bytes, SINGLE_OBJECT_MARKER)) {
      const print = bytes.toString("hex", SINGLE_OBJECT_MARKER.length, SINGLE_OBJECT_HEADER_BYTES);
      const known: Readonly<Record<string, unknown>> = history;
      if (!known[print]) return new Undecodable(`no schema of this release has the fingerprint ${print}`);
      const writer = writerType(JSON.stringify(known[print]));
      return { header: singleObjectHeader(writer), writer };
    }
    if (bytes.length < CONFLUENT_HEADER_BYTES || bytes[0] !== 0) {
      return new Undecodable("the value is in neither Avro's single-object encoding nor the Confluent wire format");
    }
    const id = bytes.readInt32BE(1);
    if (!this.#registry) return new Undecodable(`the value names registry schema ${id}, and no registry is configured`);
    const text = await this.#registry.schemaText(id);
    if (text === null) return new Undecodable(`the registry has no Avro schema ${id}`);
    return { header: confluentHeader(id), writer: writerType(text) };
  }
}

export type Codecs = { readonly [T in Topic]: Codec<T> };

/** With a registry, each topic's schema is registered first, under `<prefix><topic>-value`. */
export async function openCodecs(registry?: Registry, topicPrefix = ""): Promise<Codecs> {
  const ids = new Map<Topic, number>();
  for (const topic of TOPICS) {
    if (registry) ids.set(topic, await registry.register(`${topicPrefix}${topic}-value`, schemaText(topic)));
  }
  function open<T extends Topic>(topic: T): Codec<T> {
    const id = ids.get(topic);
    return new Codec(topic, registry && id !== undefined ? { registry, id } : undefined);
  }
  return {
    "tool-events": open("tool-events"),
    "tool-outputs": open("tool-outputs"),
    decisions: open("decisions"),
    lineage: open("lineage"),
    control: open("control"),
    approvals: open("approvals"),
    queries: open("queries"),
    replies: open("replies"),
    "dead-letters": open("dead-letters"),
  };
}

export function singleObjectHeader(type: avro.Type): Buffer {
  const header = Buffer.alloc(SINGLE_OBJECT_HEADER_BYTES);
  header.writeBigUInt64LE(fingerprint(type), SINGLE_OBJECT_MARKER.copy(header));
  return header;
}

function confluentHeader(id: number): Buffer {
  const header = Buffer.alloc(CONFLUENT_HEADER_BYTES);
  header.writeInt32BE(id, 1);
  return header;
}

// Buffer.compare would cross into native code for ten bytes, once a record.
function startsWith(bytes: Buffer, prefix: Buffer): boolean {
  for (let index = 0; index < prefix.length; index++) if (bytes[index] !== prefix[index]) return false;
  return true;
}
