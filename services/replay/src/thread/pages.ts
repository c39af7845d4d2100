import { type Decoder, Undecodable } from "@headgate/schemas";
import type { HistoryTopic, Page } from "../protocol.ts";

/** A page's values by their index. One that cannot be read throws when it is asked for. */
export async function valuesOf<Value>(
  topic: HistoryTopic,
  { offsets, ends, bytes }: Page,
  decoder: Decoder<Value>,
): Promise<(index: number) => Value> {
  const valueAt = await decoder.unpack(Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length), ends);
  return (index) => {
    const value = valueAt(index);
    if (value instanceof Undecodable)
      throw new Error(`${topic} offset ${offsets[index]} cannot be read: ${value.reason}`);
    return value;
  };
}
