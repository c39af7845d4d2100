/** Says which record each topic holds. */

import type { Infer, Schema } from "./builder.ts";
import { SignedCheckpoint } from "./records/audit.ts";
import { DeadLetter } from "./records/dead-letters.ts";
import { Decision } from "./records/decisions.ts";
import { Entity } from "./records/entities.ts";
import { OutputChunk, ToolEvent } from "./records/events.ts";
import { Query, QueryReply } from "./records/queries.ts";
import { Delivery } from "./records/sinks.ts";
import type { AvroTopic } from "./topics.ts";

/** The record that each topic's values hold. */
export const valueSchemas = {
  "tool-events": ToolEvent,
  "tool-outputs": OutputChunk,
  decisions: Decision,
  lineage: Entity,
  control: Entity,
  approvals: Entity,
  queries: Query,
  replies: QueryReply,
  deliveries: Delivery,
  "audit-checkpoints": SignedCheckpoint,
  "dead-letters": DeadLetter,
} as const satisfies Record<AvroTopic, Schema<unknown>>;

/** The TypeScript type of a topic's values. */
export type ValueOf<T extends AvroTopic> = Infer<(typeof valueSchemas)[T]>;

/** A topic's Avro schema, as JSON text. */
export function schemaText(topic: AvroTopic): string {
  return JSON.stringify(valueSchemas[topic].toAvro(new Set()));
}
