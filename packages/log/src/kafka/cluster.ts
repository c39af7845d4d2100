/**
 * The client's picture of a Kafka cluster: which broker leads a partition or coordinates a group, and how to reach it.
 */

import { setMaxListeners } from "node:events";
import type { Exchange, Metadata } from "kafkajs/src/protocol/requests/index.js";
import { logClosed } from "../checks.ts";
import { BrokerMonitor } from "./broker-monitor.ts";
import { type Client, Connection } from "./connection.ts";
import { api, checkCode } from "./protocol.ts";
import { Route } from "./route.ts";
import type { Address } from "./socket.ts";

const LOOKUP_TIMEOUT_MS = 2000;

/** A partition by its name in Kafka, prefix included. */
export type KafkaPartition = { readonly topic: string; readonly partition: number };

/** The TLS and SASL settings of every connection. */
export type Security = Omit<Client, "clientId">;

/** Finds the broker that has a role, such as a partition's leader, and owns every connection. */
export class Cluster {
  readonly #seeds: readonly Address[];
  readonly #client: Client;
  readonly #closing = new AbortController();
  readonly #anyBroker = new Route(() => this.connect(this.#nextAddress()));
  // The monitor needs only the brokers. It names one topic because, given none, kafkajs asks for all of them.
  readonly #monitor = new BrokerMonitor(() => this.metadata(["__consumer_offsets"]), this.#closing.signal);
  #addressIndex = 0;

  constructor(brokers: readonly string[], clientId: string, security: Security = {}) {
    this.#seeds = brokers.map(parseAddress);
    this.#client = { clientId, tls: security.tls, sasl: security.sasl };
    setMaxListeners(0, this.#closing.signal);
  }

  get closed(): AbortSignal {
    return this.#closing.signal;
  }

  async connect(address: Address): Promise<Connection> {
    this.closed.throwIfAborted();
    const connection = new Connection(address, this.#client, (hasTimedOut) =>
      this.#monitor.forget(connection, hasTimedOut),
    );
    this.#monitor.connections.set(connection, address);
    await connection.ready;
    return connection;
  }

  /** Sends a request that any broker can answer. */
  sendToAnyBroker<Response>(exchange: Exchange<Response>, timeoutMs?: number): Promise<Response> {
    return this.#anyBroker.send(exchange, timeoutMs);
  }

  async metadata(topics: readonly string[]): Promise<Metadata> {
    const request = api.metadata({ topics, allowAutoTopicCreation: false });
    const metadata = await this.sendToAnyBroker(request, LOOKUP_TIMEOUT_MS);
    this.#monitor.update(metadata.brokers);
    return metadata;
  }

  /** Tries each configured broker once, until one answers, so that a wrong address is reported at once. */
  async checkReachable(topics: readonly string[], seedsLeft = this.#seeds.length): Promise<void> {
    try {
      await this.metadata(topics);
    } catch (error) {
      if (seedsLeft <= 1) throw error;
      await this.checkReachable(topics, seedsLeft - 1);
    }
  }

  leaderRoute(of: KafkaPartition): Route {
    return new Route(async () => this.connect(leaderOf(await this.metadata([of.topic]), of)));
  }

  coordinatorRoute(groupId: string): Route {
    return new Route(async () => {
      const { coordinator } = await this.sendToAnyBroker(api.findCoordinator({ groupId }), LOOKUP_TIMEOUT_MS);
      return this.connect(coordinator);
    });
  }

  close(): void {
    this.#closing.abort(logClosed());
    for (const connection of this.#monitor.connections.keys()) connection.close("the log is closed");
  }

  #nextAddress(): Address {
    const addresses = [...this.#seeds, ...this.#monitor.brokers];
    const address = addresses[this.#addressIndex++ % addresses.length];
    if (address === undefined) throw new Error("no Kafka broker was given");
    return address;
  }
}

/** Finds a partition's leader in the metadata, and throws if it has none. */
export function leaderOf(metadata: Metadata, { topic, partition }: KafkaPartition): Address {
  const found = metadata.topicMetadata.find((candidate) => candidate.topic === topic);
  if (found !== undefined) checkCode(found.topicErrorCode);
  const nodeId = found?.partitionMetadata.find(({ partitionId }) => partitionId === partition)?.leader;
  const leader = metadata.brokers.find((broker) => broker.nodeId === nodeId);
  if (leader === undefined) throw new Error(`${topic}[${partition}] has no leader`);
  return leader;
}

function parseAddress(broker: string): Address {
  const match = /^(?:\[([0-9a-f:.]+)\]|([^\s:/]+)):(\d{1,5})$/i.exec(broker);
  const host = match?.[1] ?? match?.[2];
  const port = Number(match?.[3]);
  if (host === undefined || port < 1 || port > 65_535) {
    throw new Error(`the Kafka broker "${broker}" is not of the form host:port`);
  }
  return { host, port };
}
