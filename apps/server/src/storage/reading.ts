/** Helpers for reading a log that this process does not serve. */

import type { LogReader, Partition } from "@headgate/log";
import { type AvroTopic, Codec, type Registry } from "@headgate/schemas";

const IDLE_MS_MAX = 30_000;
/**
 * A placeholder for the id of the schema that a codec writes. These codecs only read, and must not register a schema.
 */
const NO_SCHEMA_ID = 2 ** 31 - 1;

export function readOnlyCodec<Name extends AvroTopic>(topic: Name, registry: Registry | undefined): Codec<Name> {
  return new Codec(topic, registry && { registry, id: NO_SCHEMA_ID });
}

/**
 * Reads a range of a partition, and throws if nothing arrives for 30 s. A plain read would wait for ever if the
 * partition lost its leader.
 */
export async function* readWithTimeout(log: LogReader, at: Partition, from: number, until: number) {
  const idle = new AbortController();
  const timer = setTimeout(() => idle.abort(), IDLE_MS_MAX);
  try {
    for await (const batch of log.read(at, { from, until, signal: idle.signal })) {
      yield batch;
      timer.refresh();
    }
  } finally {
    clearTimeout(timer);
  }
  if (idle.signal.aborted) throw new Error(`${at.topic}[${at.partition}] gave nothing for ${IDLE_MS_MAX / 1000} s`);
}
