import { type Caused, DECISION_PARTS, type Decided, EVENT_PARTS, type Keys } from "@headgate/analysis";
import type { Codecs, Decision, Decoder } from "@headgate/schemas";
import type { Shelf } from "../protocol.ts";

export type Decoders = {
  readonly decisions: Decoder<Decided>;
  readonly events: Decoder<Caused>;
  readonly wholeDecisions: Decoder<Decision>;
};

/** A tenant's history, and the means to read it. */
export type Source = {
  readonly tenant: string;
  readonly shelf: Shelf;
  readonly decoders: Decoders;
  readonly keys: Keys;
};

export function decodersOf({ decisions, "tool-events": events }: Codecs): Decoders {
  return { decisions: decisions.select(DECISION_PARTS), events: events.select(EVENT_PARTS), wholeDecisions: decisions };
}
