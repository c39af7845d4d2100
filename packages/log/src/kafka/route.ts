/** A connection that follows a role, such as a partition's leader, from broker to broker. */

import type { Exchange } from "kafkajs/src/protocol/requests/index.js";
import type { Connection } from "./connection.ts";

/**
 * A connection to whichever broker has a role. It is opened on first use, and after a failure the role is looked up
 * again. A broker serves one connection's requests in order, so any request that may wait there (a long poll,
 * replication, a rebalance) needs a route of its own.
 */
export class Route {
  readonly #open: () => Promise<Connection>;
  #current: Connection | null = null;
  #opening: Promise<Connection> | null = null;
  #closed = false;

  constructor(open: () => Promise<Connection>) {
    this.#open = open;
  }

  async connection(): Promise<Connection> {
    if (this.#current?.usable) return this.#current;
    this.#opening ??= this.#reopen().finally(() => {
      this.#opening = null;
    });
    return this.#opening;
  }

  async send<Response>(exchange: Exchange<Response>, timeoutMs?: number): Promise<Response> {
    const connection = await this.connection();
    try {
      return await connection.send(exchange, timeoutMs);
    } catch (error) {
      connection.retire();
      throw error;
    }
  }

  /** Makes the next request look the role up again. */
  reset(): void {
    this.#current?.retire();
  }

  close(): void {
    this.#closed = true;
    this.#current?.close();
  }

  async #reopen(): Promise<Connection> {
    this.#current = await this.#open();
    if (this.#closed) this.#current.close();
    return this.#current;
  }
}
