import type { LogReader, Partition } from "@headgate/log";
import { type AvroTopic, Codec, type Registry } from "@headgate/schemas";

const SILENCE_MS_MAX = 30_000;
/** A codec takes the id of the schema that it writes. These only read, and must not register one. */
const NO_SCHEMA_ID = 2 ** 31 - 1;

export function codecToRead<Name extends AvroTopic>(topic: Name, registry: Registry | undefined): Codec<Name> {
  return new Codec(topic, registry && { registry, id: NO_SCHEMA_ID });
}

/** A reader alone would wait for ever for a leader that is lost on the way. */
export async function* readPatiently(log: LogReader, at: Partition, from: number, until: number) {
  const silence = new AbortController();
  const timer = setTimeout(() => silence.abort(), SILENCE_MS_MAX);
  try {
    for await (const batch of log.read(at, { from, until, signal: silence.signal })) {
      yield batch;
      timer.refresh();
    }
  } finally {
    clearTimeout(timer);
  }
  if (silence.signal.aborted)
    throw new Error(`${at.topic}[${at.partition}] gave nothing for ${SILENCE_MS_MAX / 1000} s`);
}
