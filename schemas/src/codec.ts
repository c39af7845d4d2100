/** Encodes and decodes the values of each topic. */

import { readerType, writerType } from "./avro-types.ts";
import { ByteWriter } from "./byte-writer.ts";
import { Cursor } from "./cursor.ts";
import { Decoder, type DecoderParts } from "./decoder.ts";
import { confluentHeader, singleObjectHeader } from "./headers.ts";
import type { Registry } from "./registry.ts";
import { compileReader } from "./selected-reader.ts";
import { type Selected, type Selection, selectedSchema } from "./selection.ts";
import type { AvroTopic } from "./topics.ts";
import { schemaText, type ValueOf } from "./values.ts";
import { compileWriter } from "./writer.ts";

const output = new ByteWriter();

/**
 * One topic's codec. It writes the Confluent wire format if there is a registry and single-object encoding if not, and
 * reads both.
 */
export class Codec<T extends AvroTopic> extends Decoder<ValueOf<T>> {
  readonly #parts: DecoderParts<ValueOf<T>>;
  readonly #write: (output: ByteWriter, value: ValueOf<T>) => void;
  readonly #header: Buffer;

  constructor(topic: T, registered?: { readonly registry: Registry; readonly id: number }) {
    const text = schemaText(topic);
    const writer = writerType(text);
    const ownHeader = singleObjectHeader(writer);
    const header = registered ? confluentHeader(registered.id) : ownHeader;
    const readFrom = compileReader<ValueOf<T>>(writer, true);
    const read = (bytes: Buffer, start: number, end: number): ValueOf<T> => {
      const cursor = new Cursor(bytes, start, end, true);
      const value = readFrom(cursor);
      if (!cursor.isAtEnd) throw new Error("trailing data");
      return value;
    };
    const readings = [header, ownHeader].map((each) => ({ header: each, read }));
    const parts = { topic, type: () => readerType(text), registry: registered?.registry, readings, isPartial: false };
    super(parts);
    this.#parts = parts;
    this.#write = compileWriter(writer);
    this.#header = header;
  }

  encode(value: ValueOf<T>): Buffer {
    output.begin(this.#header);
    this.#write(output, value);
    return output.end();
  }

  /**
   * Makes a decoder that reads only the selected fields. Making one is slow, so keep it. The bytes in its values may
   * share memory with its input.
   */
  select<const S extends Selection<ValueOf<T>>>(selection: S): Decoder<Selected<ValueOf<T>, S>> {
    const writer = writerType(schemaText(this.#parts.topic));
    const text = selectedSchema(writer, selection);
    const type = () => readerType(text);
    const readFrom = compileReader<Selected<ValueOf<T>, S>>(writer, selection);
    const read = (bytes: Buffer, start: number, end: number) => readFrom(new Cursor(bytes, start, end));
    const readings = this.#parts.readings.map(({ header }) => ({ header, read }));
    return new Decoder({ ...this.#parts, type, readings, isPartial: true });
  }
}

/** A codec for each Avro topic. */
export type Codecs = { readonly [T in AvroTopic]: Codec<T> };

/** Makes a topic's codec. With a registry, the schema is first registered under `<prefix><topic>-value`. */
export async function openCodec<T extends AvroTopic>(
  topic: T,
  registry?: Registry,
  topicPrefix = "",
): Promise<Codec<T>> {
  if (!registry) return new Codec(topic);
  return new Codec(topic, { registry, id: await registry.register(`${topicPrefix}${topic}-value`, schemaText(topic)) });
}

/** Makes the codecs of all topics. */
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
