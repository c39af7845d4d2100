import type { Label } from "../labels.ts";

/** Takes labelled values, grouped by the record (an object, a row, a run of lines) that they belong to. */
export interface FieldSink<Record> {
  openRecord(): Record;
  field(record: Record, label: Label, value: string): void;
  closeRecord(record: Record): void;
}
