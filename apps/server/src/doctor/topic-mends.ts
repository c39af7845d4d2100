import { type FoundTopic, settingsFor } from "@headgate/log";
import type { Config } from "../serve/config.ts";
import { listed } from "./finding.ts";

/** Gives the command that sets a topic's setting to what Headgate would create it with. */
export type Reset = (topics: readonly FoundTopic[], setting: string) => string;

export function resetFor({ brokers, kafkaSecurity: { tls, sasl } }: Config): Reset {
  const script = `kafka-configs.sh --bootstrap-server ${brokers?.[0]}${tls || sasl ? " --command-config admin.properties" : ""}`;
  return (topics, setting) => {
    const [first] = topics;
    const value = first && settingsFor(first.spec, replicasOf(first))[setting];
    const command = (name: string) => `${script} --alter --topic ${name} --add-config ${setting}=${value}`;
    if (first && topics.length === 1) return command(first.name);
    return `for topic in ${topics.map(({ name }) => name).join(" ")}; do ${command("$topic")}; done`;
  };
}

export function replicasOf({ partitions }: FoundTopic): number {
  return Math.min(...partitions.map(({ replicas }) => replicas.length));
}

export function namesOf(topics: readonly FoundTopic[]): string {
  return listed(topics.map(({ name }) => name));
}
