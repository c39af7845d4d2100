/** Writes the Kafka commands that doctor suggests for fixing a topic's settings. */

import { type FoundTopic, settingsFor } from "@headgate/log";
import type { Config } from "../config/config.ts";
import { abbreviateList } from "./finding.ts";

/** Gives the command that sets a topic's setting to what Headgate would create it with. */
export type ResetCommand = (topics: readonly FoundTopic[], setting: string) => string;

export function resetCommandFor({ brokers, kafkaSecurity: { tls, sasl } }: Config): ResetCommand {
  const script = `kafka-configs.sh --bootstrap-server ${brokers?.[0]}${tls || sasl ? " --command-config admin.properties" : ""}`;
  return (topics, setting) => {
    const [first] = topics;
    const value = first && settingsFor(first.spec, replicasOf(first))[setting];
    const command = (name: string) => `${script} --alter --topic ${name} --add-config ${setting}=${value}`;
    if (first && topics.length === 1) return command(first.name);
    return `for topic in ${topics.map(({ name }) => name).join(" ")}; do ${command("$topic")}; done`;
  };
}

/** The fewest replicas that any partition of the topic has. */
export function replicasOf({ partitions }: FoundTopic): number {
  return Math.min(...partitions.map(({ replicas }) => replicas.length));
}

export function namesOf(topics: readonly FoundTopic[]): string {
  return abbreviateList(topics.map(({ name }) => name));
}
