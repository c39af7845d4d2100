/** Notices that a broker has left the cluster, and closes the connections to it. */

import { pause } from "@headgate/common/backoff";
import type { Connection } from "./connection.ts";
import type { Address } from "./socket.ts";

const WATCH_INTERVAL_MS = 500;
/**
 * How long to poll after a timeout. It is longer than Kafka takes by default to elect a controller and then drop a
 * broker.
 */
const WATCH_MS = 15_000;

/**
 * Tracks the cluster's brokers and the connections to each. A broker that hangs closes no socket, so each of its
 * connections would wait out a timeout of its own, one after another, long after its partitions have new leaders. So
 * after the first timeout, the monitor polls until the cluster drops a broker, and then closes every connection to that
 * broker.
 */
export class BrokerMonitor {
  readonly connections = new Map<Connection, Address>();
  readonly #lookUp: () => Promise<unknown>;
  readonly #closed: AbortSignal;
  #brokers: readonly Address[] = [];
  #watchUntilMs: number | null = null;

  /** `lookUp` must fetch the list of brokers and pass it to `update`. */
  constructor(lookUp: () => Promise<unknown>, closed: AbortSignal) {
    this.#lookUp = lookUp;
    this.#closed = closed;
  }

  get brokers(): readonly Address[] {
    return this.#brokers;
  }

  update(brokers: readonly Address[]): void {
    const gone = this.#brokers.filter((broker) => !isAmong(brokers, broker));
    this.#brokers = brokers;
    for (const [connection, broker] of this.connections) {
      if (isAmong(gone, broker)) connection.close("it has left the cluster");
    }
  }

  forget(connection: Connection, hasTimedOut: boolean): void {
    this.connections.delete(connection);
    if (!hasTimedOut || this.#brokers.length < 2) return;
    const isWatching = this.#watchUntilMs !== null;
    this.#watchUntilMs = performance.now() + WATCH_MS;
    if (!isWatching) void this.#watch();
  }

  async #watch(): Promise<void> {
    while (performance.now() < (this.#watchUntilMs ?? 0) && !this.#closed.aborted) {
      // A failure is ignored here, since any request that needs the cluster will report it.
      await this.#lookUp().catch(() => {});
      await pause(WATCH_INTERVAL_MS, this.#closed);
    }
    this.#watchUntilMs = null;
  }
}

function isAmong(brokers: readonly Address[], { host, port }: Address): boolean {
  return brokers.some((broker) => broker.host === host && broker.port === port);
}
