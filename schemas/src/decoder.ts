import type avro from "avsc";
import history from "../avro/history.json" with { type: "json" };
import { writerType } from "./avro-types.ts";
import { confluentHeader, readHeader, singleObjectHeader, startsWith } from "./headers.ts";
import type { Registry } from "./registry.ts";
import type { AvroTopic } from "./topics.ts";

export class Undecodable {
  readonly reason: string;

  constructor(reason: string) {
    this.reason = reason;
  }
}

/** How to read the values that start with one header. No resolver means that the writer's schema is the reader's. */
export type Reading = { readonly header: Buffer; readonly resolver: avro.Resolver | undefined };

export type DecoderParts = {
  readonly topic: AvroTopic;
  readonly type: avro.Type;
  readonly registry: Registry | undefined;
  readonly readings: readonly Reading[];
  /** A reader of part of a value stops after its last field, and so cannot tell whether the rest is sound. */
  readonly isPartial: boolean;
};

/** Reads both wire formats: Confluent's, and Avro's single-object encoding. */
export class Decoder<Value> {
  readonly #parts: DecoderParts;
  readonly #readings: Reading[];

  constructor(parts: DecoderParts) {
    this.#parts = parts;
    this.#readings = [...parts.readings];
  }

  /** Pairs each record with its value. It rejects only when the registry cannot be reached, which is worth a retry. */
  async decodeAll<R extends { readonly value: Buffer | null }>(
    records: readonly R[],
  ): Promise<[record: R, value: Value | Undecodable][]> {
    const decoded: [R, Value | Undecodable][] = [];
    for (const record of records) {
      const bytes = record.value ?? Buffer.alloc(0);
      const reading = this.#readings.find(({ header }) => startsWith(bytes, header)) ?? (await this.#learn(bytes));
      decoded.push([record, reading instanceof Undecodable ? reading : this.#decode(bytes, reading)]);
    }
    return decoded;
  }

  #decode(bytes: Buffer, { header, resolver }: Reading): Value | Undecodable {
    const { type, isPartial } = this.#parts;
    try {
      return type.fromBuffer(bytes.subarray(header.length), resolver, isPartial);
    } catch (error) {
      return new Undecodable(`the value does not fit its schema: ${error}`);
    }
  }

  async #learn(bytes: Buffer): Promise<Reading | Undecodable> {
    const { topic, type } = this.#parts;
    const found = await this.#findWriter(bytes);
    if (found instanceof Undecodable) return found;
    try {
      const reading = { header: found.header, resolver: type.createResolver(found.writer) };
      this.#readings.push(reading);
      return reading;
    } catch (error) {
      return new Undecodable(`the writer's schema cannot be read as ${topic}: ${String(error).slice(0, 200)}`);
    }
  }

  async #findWriter(bytes: Buffer): Promise<{ header: Buffer; writer: avro.Type } | Undecodable> {
    const { registry } = this.#parts;
    const named = readHeader(bytes);
    if (!named)
      return new Undecodable("the value is in neither Avro's single-object encoding nor the Confluent wire format");
    if ("fingerprint" in named) {
      const known: Readonly<Record<string, unknown>> = history;
      const schema = known[named.fingerprint];
      if (!schema) return new Undecodable(`no schema of this release has the fingerprint ${named.fingerprint}`);
      const writer = writerType(JSON.stringify(schema));
      return { header: singleObjectHeader(writer), writer };
    }
    const { id } = named;
    if (!registry) return new Undecodable(`the value names registry schema ${id}, and no registry is configured`);
    const text = await registry.schemaText(id);
    if (text === null) return new Undecodable(`the registry has no Avro schema ${id}`);
    return { header: confluentHeader(id), writer: writerType(text) };
  }
}
