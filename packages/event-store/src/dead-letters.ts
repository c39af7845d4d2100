/** Reports the records that a service cannot read. */

import type { Partition, StoredRecord } from "@headgate/log";
import type { Topics } from "./decisions.ts";

/**
 * A dead letter copies only this much. The whole record stays in its topic, at the offset that the dead letter names.
 */
const COPIED_BYTES_MAX = 1024 * 1024;

/** Appends a record that could not be read to the `dead-letters` topic, with the reason. */
export async function deadLetter(topics: Topics, from: Partition, record: StoredRecord, reason: string): Promise<void> {
  const bytes = record.value ?? Buffer.alloc(0);
  const value = topics.codecs["dead-letters"].encode({
    ...from,
    offset: record.offset,
    key: record.key.slice(0, COPIED_BYTES_MAX),
    reason,
    valueBytes: bytes.length,
    value: bytes.subarray(0, COPIED_BYTES_MAX),
  });
  const key = `${from.topic}/${from.partition}/${record.offset}`;
  await topics.log.append({ topic: "dead-letters", partition: 0 }, [{ key, value }]);
}
