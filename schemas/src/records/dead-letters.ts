/** The record of the `dead-letters` topic. */

import { bytes, type Infer, long, record, string } from "../builder.ts";

export const DeadLetter = record("DeadLetter", "A record that could not be read, with its place and the reason.", {
  topic: string,
  partition: long,
  offset: long,
  key: string,
  reason: string,
  valueBytes: long,
  value: bytes,
});
export type DeadLetter = Infer<typeof DeadLetter>;
