/** What a worker thread reads a history with: the service's reader, the decoders and the tenant's keys. */

import {
  DECISION_PARTS,
  EVENT_PARTS,
  type ReplayedDecision,
  type ReplayedEvent,
  type TenantKeys,
} from "@headgate/replay";
import {
  type Decision,
  type Decoder,
  openCodec,
  openRegistry,
  type Selected,
  type Selection,
  Undecodable,
} from "@headgate/schemas";
import type { HistoryReader, HistoryTopic, Page, ThreadSetup } from "../protocol.ts";

const DEGRADED_PARTS = {
  outcome: { DegradedAnswerRecorded: { supersedes: true } },
} as const satisfies Selection<Decision>;

export type Decoders = {
  readonly decisions: Decoder<ReplayedDecision>;
  readonly events: Decoder<ReplayedEvent>;
  readonly degradedAnswers: Decoder<Selected<Decision, typeof DEGRADED_PARTS>>;
  readonly wholeDecisions: Decoder<Decision>;
};

/** A tenant's history, and the means to read it. */
export type HistorySource = {
  readonly tenant: string;
  readonly history: HistoryReader;
  readonly decoders: Decoders;
  readonly keys: TenantKeys;
};

/** Opens the codecs of only the two topics that are read, because a replay waits while its thread starts. */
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

/** Gives a page's values by their index. One that cannot be decoded throws when it is asked for. */
export async function decodePage<Value>(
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
