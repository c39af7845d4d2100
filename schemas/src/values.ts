import type { Infer, Schema } from "./builder.ts";
import { DeadLetter } from "./records/dead-letters.ts";
import { Decision } from "./records/decisions.ts";
import { Entity } from "./records/entities.ts";
import { OutputChunk, ToolEvent } from "./records/events.ts";
import { Query, QueryReply } from "./records/queries.ts";
import type { Topic } from "./topics.ts";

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
  "dead-letters": DeadLetter,
} as const satisfies Record<Topic, Schema<unknown>>;

export type ValueOf<T extends Topic> = Infer<(typeof valueSchemas)[T]>;

export function schemaText(topic: Topic): string {
  return JSON.stringify(valueSchemas[topic].toAvro(new Set()));
}
