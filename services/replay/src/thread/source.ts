import { type Caused, DECISION_PARTS, type Decided, EVENT_PARTS, type Keys } from "@headgate/replay";
import { type Decision, type Decoder, openCodec, openRegistry, type Selected, type Selection } from "@headgate/schemas";
import type { Shelf, ThreadSetup } from "../protocol.ts";

const DEGRADED_PARTS = {
  outcome: { DegradedAnswerRecorded: { supersedes: true } },
} as const satisfies Selection<Decision>;

export type Decoders = {
  readonly decisions: Decoder<Decided>;
  readonly events: Decoder<Caused>;
  readonly degradedAnswers: Decoder<Selected<Decision, typeof DEGRADED_PARTS>>;
  readonly wholeDecisions: Decoder<Decision>;
};

/** A tenant's history, and the means to read it. */
export type Source = {
  readonly tenant: string;
  readonly shelf: Shelf;
  readonly decoders: Decoders;
  readonly keys: Keys;
};

/** Only two topics' codecs are made, as a replay waits while its thread starts. */
export async function openDecoders({ registryUrl, topicPrefix }: ThreadSetup): Promise<Decoders> {
  const registry = registryUrl === undefined ? undefined : await openRegistry(registryUrl);
  const decisions = await openCodec("decisions", registry, topicPrefix);
  const events = await openCodec("tool-events", registry, topicPrefix);
  return {
    decisions: decisions.select(DECISION_PARTS),
    events: events.select(EVENT_PARTS),
    degradedAnswers: decisions.select(DEGRADED_PARTS),
    wholeDecisions: decisions,
  };
}
