import { pause } from "../waiting.ts";
import type { Connection } from "./connection.ts";

const WATCH_INTERVAL_MS = 500;
/** Longer than Kafka takes by default to elect a controller and then give a broker up. */
const WATCH_MS = 15_000;

type Broker = { readonly host: string; readonly port: number };

/**
 * The cluster's brokers, and the connections to each. A broker that hangs closes no socket, so each of its connections
 * would wait out a timeout of its own, one after another, long after its partitions have new leaders. After the first
 * timeout, the roster watches for the cluster to give a broker up, and then ends them all.
 */
export class Roster {
  readonly connections = new Map<Connection, Broker>();
  readonly #lookUp: () => Promise<unknown>;
  readonly #closed: AbortSignal;
  #brokers: readonly Broker[] = [];
  #watchUntilMs: number | null = null;

  /** `lookUp` asks for the brokers, and gives them to `update`. */
  constructor(lookUp: () => Promise<unknown>, closed: AbortSignal) {
    this.#lookUp = lookUp;
    this.#closed = closed;
  }

  get brokers(): readonly Broker[] {
    return this.#brokers;
  }

  update(brokers: readonly Broker[]): void {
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
      // A failure shows in whatever request needs the cluster.
      await this.#lookUp().catch(() => {});
      await pause(WATCH_INTERVAL_MS, this.#closed);
    }
    this.#watchUntilMs = null;
  }
}

function isAmong(brokers: readonly Broker[], { host, port }: Broker): boolean {
  return brokers.some((broker) => broker.host === host && broker.port === port);
}
