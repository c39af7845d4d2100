import Decoder from "kafkajs/src/protocol/decoder.js";
import type { Exchange } from "kafkajs/src/protocol/requests/index.js";
import type { Cluster } from "./cluster.ts";
import { api } from "./protocol.ts";

/** Kafka's names for the operations on a topic, and their bits in its answer. */
const NEEDED = { Read: 3, Write: 4, DescribeConfigs: 10 };
export const TOPIC_AUTHORIZATION_FAILED = 29;
/** From a broker that does not say, and for a topic that is not there. */
const NOT_TOLD = -(2 ** 31);

export type Denial = { readonly topic: string; readonly operations: readonly string[] };

/** Asked at the start, as later a refused read or append would only look like an outage. */
export async function findDenials(cluster: Cluster, topics: readonly string[]): Promise<Denial[]> {
  // Metadata version 8, which kafkajs lacks, adds two flags to the request: tell of the cluster's rights, and of topics'.
  const { request } = api.metadata({ topics, allowAutoTopicCreation: false });
  const encode = async () => (await request.encode()).writeBoolean(false).writeBoolean(true);
  const denials = await cluster.ask({ request: { ...request, apiVersion: 8, encode }, response });
  return denials.filter(({ operations }) => operations.length > 0);
}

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
  const isHidden = decoder.readInt16() === TOPIC_AUTHORIZATION_FAILED;
  const topic = decoder.readString() ?? "";
  decoder.forward(1); // is internal
  decoder.readArray(() => {
    decoder.forward(14); // error code, partition, leader and its epoch
    // The replicas: all, those in sync, and those offline.
    for (let list = 0; list < 3; list++) decoder.readArray(() => decoder.readInt32());
  });
  const allowed = decoder.readInt32();
  const isDenied = (bit: number): boolean => isHidden || (allowed !== NOT_TOLD && (allowed & (1 << bit)) === 0);
  return { topic, operations: Object.entries(NEEDED).flatMap(([name, bit]) => (isDenied(bit) ? [name] : [])) };
}
