/** Finds out which operations on the topics Kafka's ACLs deny to this client. */

import Decoder from "kafkajs/src/protocol/decoder.js";
import type { Exchange } from "kafkajs/src/protocol/requests/index.js";
import type { Cluster } from "./cluster.ts";
import { api, ErrorCode } from "./protocol.ts";

/**
 * The operations that Headgate needs on each topic, by Kafka's names, with the bit of each in the broker's response.
 */
const NEEDED = { Read: 3, Write: 4, DescribeConfigs: 10 };
/**
 * What a broker sends in place of the allowed operations if it does not report them, or if the topic does not exist.
 */
const NOT_REPORTED = -(2 ** 31);

/** The operations that this client may not perform on one topic. */
export type Denial = { readonly topic: string; readonly operations: readonly string[] };

/**
 * Lists the needed operations that are denied. It is called at the start, because later a refused read or append would
 * only look like an outage.
 */
export async function findDenials(cluster: Cluster, topics: readonly string[]): Promise<Denial[]> {
  // This needs Metadata version 8, which kafkajs lacks. It adds two flags to the request, which ask for the allowed
  // operations on the cluster and on each topic.
  const { request } = api.metadata({ topics, allowAutoTopicCreation: false });
  const encode = async () => (await request.encode()).writeBoolean(false).writeBoolean(true);
  const denials = await cluster.sendToAnyBroker({ request: { ...request, apiVersion: 8, encode }, response });
  return denials.filter(({ operations }) => operations.length > 0);
}

/** Describes the denials in one line, grouping the topics that lack the same operations. */
export function describeDenials(denials: readonly Denial[]): string {
  const byOperations = new Map<string, string[]>();
  for (const { topic, operations } of denials) {
    const name = operations.join(", ");
    byOperations.set(name, [...(byOperations.get(name) ?? []), topic]);
  }
  const parts = [...byOperations].map(([operations, [first, ...others]]) => {
    return `${operations} on the topic ${first}${others.length > 0 ? ` and ${others.length} more` : ""}`;
  });
  return `Kafka's ACLs do not allow ${parts.join(", nor ")}`;
}

const response: Exchange<Denial[]>["response"] = {
  async decode(payload) {
    const decoder = new Decoder(payload);
    decoder.forward(4); // throttle time
    decoder.readArray(() => [decoder.readInt32(), decoder.readString(), decoder.readInt32(), decoder.readString()]);
    decoder.readString(); // cluster id
    decoder.forward(4); // controller id
    return decoder.readArray(() => decodeTopic(decoder));
  },
  parse: async (decoded) => decoded,
};

function decodeTopic(decoder: Decoder): Denial {
  const isHidden = decoder.readInt16() === ErrorCode.topicAuthorizationFailed;
  const topic = decoder.readString() ?? "";
  decoder.forward(1); // is internal
  decoder.readArray(() => {
    decoder.forward(14); // error code, partition, leader and its epoch
    // Skip three lists of replicas: all of them, those in sync, and those offline.
    for (let list = 0; list < 3; list++) decoder.readArray(() => decoder.readInt32());
  });
  const allowed = decoder.readInt32();
  const isDenied = (bit: number): boolean => isHidden || (allowed !== NOT_REPORTED && (allowed & (1 << bit)) === 0);
  return { topic, operations: Object.entries(NEEDED).flatMap(([name, bit]) => (isDenied(bit) ? [name] : [])) };
}
