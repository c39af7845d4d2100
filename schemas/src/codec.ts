import type avro from "avsc";
import { readerType, writerType } from "./avro-types.ts";
import { Cursor } from "./cursor.ts";
import { avroReading, Decoder, type DecoderParts } from "./decoder.ts";
import { confluentHeader, singleObjectHeader } from "./headers.ts";
import type { Registry } from "./registry.ts";
import { compileReader } from "./selected-reader.ts";
import { type Selected, type Selection, selectedSchema } from "./selection.ts";
import type { AvroTopic } from "./topics.ts";
import { schemaText, type ValueOf } from "./values.ts";

const SCRATCH = Buffer.allocUnsafeSlow(64 * 1024);

/** Writes one wire format, and reads both. */
export class Codec<T extends AvroTopic> extends Decoder<ValueOf<T>> {
  readonly #parts: DecoderParts<ValueOf<T>>;
  readonly #type: avro.Type;
  readonly #header: Buffer;

  constructor(topic: T, registered?: { readonly registry: Registry; readonly id: number }) {
    const text = schemaText(topic);
    const ownHeader = singleObjectHeader(writerType(text));
    const header = registered ? confluentHeader(registered.id) : ownHeader;
    const type = readerType(text);
    const readings = [header, ownHeader].map((each) => avroReading<ValueOf<T>>(each, type, undefined, false));
    const parts = { topic, type, registry: registered?.registry, readings, isPartial: false };
    super(parts);
    this.#parts = parts;
    this.#type = type;
    this.#header = header;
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

  /** A reader of some parts only. It is slow to make, so keep it. Bytes that it gives may share the memory that it read. */
  select<const S extends Selection<ValueOf<T>>>(selection: S): Decoder<Selected<ValueOf<T>, S>> {
    const writer = writerType(schemaText(this.#parts.topic));
    const type = readerType(selectedSchema(writer, selection));
    const readFrom = compileReader<Selected<ValueOf<T>, S>>(writer, selection);
    const read = (bytes: Buffer, start: number, end: number) => readFrom(new Cursor(bytes, start, end));
    const readings = this.#parts.readings.map(({ header }) => ({ header, read }));
    return new Decoder({ ...this.#parts, type, readings, isPartial: true });
  }
}

export type Codecs = { readonly [T in AvroTopic]: Codec<T> };

/** With a registry, the topic's schema is registered first, under `<prefix><topic>-value`. */
export async function openCodec<T extends AvroTopic>(
  topic: T,
  registry?: Registry,
  topicPrefix = "",
): Promise<Codec<T>> {
  if (!registry) return new Codec(topic);
  return new Codec(topic, { registry, id: await registry.register(`${topicPrefix}${topic}-value`, schemaText(topic)) });
}

export async function openCodecs(registry?: Registry, topicPrefix = ""): Promise<Codecs> {
  const open = <T extends AvroTopic>(topic: T) => openCodec(topic, registry, topicPrefix);
  return {
    "tool-events": await open("tool-events"),
    "tool-outputs": await open("tool-outputs"),
    decisions: await open("decisions"),
    lineage: await open("lineage"),
    control: await open("control"),
    approvals: await open("approvals"),
    queries: await open("queries"),
    replies: await open("replies"),
    deliveries: await open("deliveries"),
    "audit-checkpoints": await open("audit-checkpoints"),
    "dead-letters": await open("dead-letters"),
  };
}
