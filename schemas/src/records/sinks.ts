/** The records of sinks, their progress and their dead letters. */

import { boolean, type Infer, list, long, nullable, oneOf, record, string } from "../builder.ts";
import { Sealed } from "./vocabulary.ts";

export const SinkTerms = record("SinkTerms", "A sink's configuration.", {
  type: string,
  /** The host, or the name of the file. */
  place: string,
  /** JSON, which is sealed because it holds secrets. */
  settings: Sealed,
  filterJson: string,
  isEnabled: boolean,
});
export type SinkTerms = Infer<typeof SinkTerms>;

export const Sink = record("Sink", "Where a tenant's audit events go. `sequence` is the decision that made it.", {
  id: string,
  terms: SinkTerms,
  sequence: long,
  startsAtMs: long,
  updatedAtMs: long,
});
export type Sink = Infer<typeof Sink>;

const letterFields = { eventJson: string, reason: string, rejectedAtMs: long, isDue: boolean };

export const Delivery = record("Delivery", "How far a reader of `decisions` has come, or one of its dead letters.", {
  state: oneOf(
    record("Cursor", "Every decision before this offset has been dealt with.", { offset: long }),
    record("SinkDeadLetter", "An audit event that a sink's receiver would not take.", letterFields),
  ),
});
export type Delivery = Infer<typeof Delivery>;

export const SinkStatus = record("SinkStatus", "How a sink's delivery is going.", {
  id: string,
  error: nullable(string),
  pendingSinceMs: nullable(long),
  deliveredAtMs: nullable(long),
  deadLetters: long,
});
export type SinkStatus = Infer<typeof SinkStatus>;

export const SINK_QUERIES = [
  record("ShowSinks", "How each of the tenant's sinks is doing.", {}),
  record("TestSink", "Sends one test event, once.", { id: string }),
  record("ListDeadLetters", "A page of a sink's dead letters, oldest first.", { id: string, skip: long, limit: long }),
  record("ResolveDeadLetters", "Resends or discards dead letters. Null ids mean all that existed at `askedAtMs`.", {
    id: string,
    eventIds: nullable(list(string)),
    askedAtMs: long,
    resends: boolean,
  }),
] as const;

export const SINK_REPLIES = [
  record("SinksFound", "The status of each sink.", { statuses: list(SinkStatus) }),
  record("SinkTested", "The result of a test. With no error, the receiver took the event.", {
    eventId: string,
    error: nullable(string),
  }),
  record("DeadLettersFound", "A page of a sink's dead letters.", {
    deadLetters: list(record("FoundDeadLetter", "An event that the receiver would not take.", letterFields)),
    total: long,
  }),
  record("DeadLettersResolved", "How many were queued to be sent again, or discarded.", { count: long }),
] as const;
