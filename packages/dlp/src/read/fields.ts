import type { Label } from "../labels.ts";

/** Takes labelled values, grouped by the record (an object, a row, a run of lines) that they belong to. */
export interface FieldSink<Record> {
  openRecord(): Record;
  /** In running text, `value` is only as much as a detector needs to see, and `readWhole` gives all of it. */
  field(record: Record, label: Label, value: string, readWhole?: () => string): void;
  closeRecord(record: Record): void;
}
