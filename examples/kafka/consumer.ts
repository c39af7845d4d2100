/** Prints one line for each tool call, from the `ocsf` topic, until it is stopped. */
import { Kafka, logLevel } from "kafkajs";
import { z } from "zod";

/** The fields that this example uses, of an OCSF API Activity record for a tool call. Other records do not match. */
const ToolCall = z.object({
  class_uid: z.literal(6003),
  activity_name: z.literal("Tool Call"),
  metadata: z.object({ uid: z.string(), event_code: z.string() }),
  actor: z.object({ app_name: z.string() }),
  api: z.object({ operation: z.string() }),
  unmapped: z.object({ supersedes: z.string().nullish() }),
});

const brokers = z.string().parse(process.env.HEADGATE_KAFKA_BROKERS).split(",");
const topic = `${process.env.HEADGATE_TOPIC_PREFIX ?? ""}ocsf`;

// A new group reads the topic from its beginning. With a fixed id, each run would go on where the last one stopped.
const groupId = `example-${crypto.randomUUID()}`;
const consumer = new Kafka({ brokers, logLevel: logLevel.ERROR }).consumer({ groupId });
await consumer.connect();
await consumer.subscribe({ topic, fromBeginning: true });

// A record can be delivered twice. A real consumer would use the id as a unique key in its database.
const seenIds = new Set<string>();
await consumer.run({
  async eachMessage({ message }) {
    const { data: call } = ToolCall.safeParse(JSON.parse(String(message.value)));
    if (!call || seenIds.has(call.metadata.uid)) return;
    seenIds.add(call.metadata.uid);
    if (call.unmapped.supersedes) console.log(`Discard the earlier record ${call.unmapped.supersedes}`);
    console.log(call.metadata.event_code, call.api.operation, call.actor.app_name, call.metadata.uid);
  },
});
