/** Decodes values, whichever released schema wrote them. */

import type avro from "avsc";
import history from "../avro/history.json" with { type: "json" };
import { writerType } from "./avro-types.ts";
import { confluentHeader, readHeader, singleObjectHeader, startsWith } from "./headers.ts";
import type { Registry } from "./registry.ts";
import type { AvroTopic } from "./topics.ts";

/** Stands in place of a value that could not be decoded, with the reason. */
export class Undecodable {
  readonly reason: string;

  constructor(reason: string) {
    this.reason = reason;
  }
}

/** How to read the values that begin with one header. `start` is the position just after the header. */
export type Reading<Value> = { readonly header: Buffer; read(bytes: Buffer, start: number, end: number): Value };

export type DecoderParts<Value> = {
  readonly topic: AvroTopic;
  /** avsc reads only the values of another schema, so its type is not compiled until such a value comes. */
  readonly type: () => avro.Type;
  readonly registry: Registry | undefined;
  readonly readings: readonly Reading<Value>[];
  /** A reader of part of a value stops after its last field, and so cannot tell whether the rest is sound. */
  readonly isPartial: boolean;
};

/** Reads both wire formats: Confluent's, and Avro's single-object encoding. */
export class Decoder<Value> {
  readonly #parts: DecoderParts<Value>;
  readonly #readings: Reading<Value>[];

  constructor(parts: DecoderParts<Value>) {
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
      const reading = this.#known(bytes, 0, bytes.length) ?? (await this.#learn(bytes));
      decoded.push([record, decode(reading, bytes, 0, bytes.length)]);
    }
    return decoded;
  }

  /**
   * For values that lie end to end in one buffer. Each is decoded when it is asked for, so that the garbage collector
   * never has a batch of them to move. It rejects as `decodeAll` does.
   */
  async unpack(bytes: Buffer, ends: Uint32Array): Promise<(index: number) => Value | Undecodable> {
    const readings: (Reading<Value> | Undecodable)[] = [];
    let start = 0;
    for (const end of ends) {
      readings.push(this.#known(bytes, start, end) ?? (await this.#learn(bytes.subarray(start, end))));
      start = end;
    }
    return (index) => {
      const reading = readings[index];
      if (!reading) throw new RangeError(`there is no value ${index} among ${ends.length}`);
      return decode(reading, bytes, index === 0 ? 0 : (ends[index - 1] ?? 0), ends[index] ?? 0);
    };
  }

  #known(bytes: Buffer, start: number, end: number): Reading<Value> | undefined {
    for (const reading of this.#readings) if (startsWith(bytes, reading.header, start, end)) return reading;
    return undefined;
  }

  async #learn(bytes: Buffer): Promise<Reading<Value> | Undecodable> {
    const { topic, isPartial } = this.#parts;
    const found = await this.#findWriter(bytes);
    if (found instanceof Undecodable) return found;
    try {
      const type = this.#parts.type();
      const resolver = type.createResolver(found.writer);
      const reading: Reading<Value> = {
        header: found.header,
        read: (whole, start, end) => type.fromBuffer(whole.subarray(start, end), resolver, isPartial),
      };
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

function decode<Value>(
  reading: Reading<Value> | Undecodable,
  bytes: Buffer,
  start: number,
  end: number,
): Value | Undecodable {
  if (reading instanceof Undecodable) return reading;
  try {
    return reading.read(bytes, start + reading.header.length, end);
  } catch (error) {
    return new Undecodable(`the value does not fit its schema: ${error}`);
  }
}
