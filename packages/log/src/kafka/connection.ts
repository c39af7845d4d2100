/** A connection to one Kafka broker, which adds deadlines, TLS and a SASL login to kafkajs's low-level connection. */

import type { Socket } from "node:net";
import type { SecureContext } from "node:tls";
import KafkajsConnection, { type KafkajsLogger } from "kafkajs/src/network/connection.js";
import type { Exchange } from "kafkajs/src/protocol/requests/index.js";
import { type Sasl, SaslSession, type SaslTransport } from "./sasl.ts";
import { type Address, openSocket } from "./socket.ts";

const CONNECT_TIMEOUT_MS = 2000;
const TLS_CONNECT_TIMEOUT_MS = 5000;
export const REQUEST_TIMEOUT_MS = 5000;

/**
 * How this process identifies itself to a broker. Without `tls` the connection is unencrypted, and without `sasl` there
 * is no login.
 */
export type Client = {
  readonly clientId: string;
  readonly tls?: SecureContext | undefined;
  readonly sasl?: Sasl | undefined;
};

// Whatever kafkajs would log also reaches the caller as a rejection.
const silent: KafkajsLogger = { debug() {}, info() {}, warn() {}, error() {}, namespace: () => silent };

/**
 * One socket to one broker. It never reconnects and never resends: any failure closes it, and rejects every request in
 * flight.
 */
export class Connection {
  readonly ready: Promise<unknown>;
  readonly #name: string;
  readonly #kafkajs: KafkajsConnection;
  readonly #session: SaslSession | null;
  readonly #onClose: (hasTimedOut: boolean) => void;
  readonly #pending = new Set<(error: Error) => void>();
  #socket: Socket | null = null;
  #failure: Error | null = null;
  #retired = false;

  constructor(address: Address, { clientId, tls, sasl }: Client, onClose: (hasTimedOut: boolean) => void) {
    this.#name = `${address.host}:${address.port}`;
    this.#onClose = onClose;
    const connectTimeoutMs = tls ? TLS_CONNECT_TIMEOUT_MS : CONNECT_TIMEOUT_MS;
    this.#kafkajs = new KafkajsConnection({
      host: address.host,
      port: address.port,
      clientId,
      logger: silent,
      socketFactory: ({ onConnect }) => {
        this.#socket = openSocket(address, tls, { onConnect, onFailure: (reason) => this.close(reason) });
        return this.#socket;
      },
      // This class enforces the deadlines. kafkajs would look for late requests ten times a second, and leave their
      // socket open.
      enforceRequestTimeout: false,
      requestTimeout: Infinity,
      connectionTimeout: 2 * connectTimeoutMs,
    });
    const transport: SaslTransport = {
      send: (exchange) => this.#kafkajs.send(exchange),
      close: (reason) => this.close(reason),
      logger: silent,
    };
    const session = sasl ? new SaslSession(sasl, transport) : null;
    this.#session = session;
    const connected = this.#withTimeout(connectTimeoutMs, () => this.#kafkajs.connect());
    this.ready = session
      ? connected.then(() => this.#withTimeout(REQUEST_TIMEOUT_MS, () => session.ensureLoggedIn()))
      : connected;
  }

  get usable(): boolean {
    return this.#failure === null && !this.#retired;
  }

  send<Response>(exchange: Exchange<Response>, timeoutMs = REQUEST_TIMEOUT_MS): Promise<Response> {
    const session = this.#session;
    if (session === null) return this.#withTimeout(timeoutMs, () => this.#kafkajs.send(exchange));
    return this.#withTimeout(timeoutMs, () => session.ensureLoggedIn().then(() => this.#kafkajs.send(exchange)));
  }

  /** Marks the connection as not to be used again, and closes it once the requests in flight have their responses. */
  retire(): void {
    this.#retired = true;
    if (this.#pending.size === 0) this.close();
  }

  close(reason = "the connection was closed", hasTimedOut = false): void {
    if (this.#failure !== null) return;
    this.#failure = new Error(`Kafka broker ${this.#name}: ${reason}`);
    for (const reject of this.#pending) reject(this.#failure);
    // Destroying the socket with an error also notifies kafkajs, which then clears its timers.
    this.#socket?.destroy(this.#failure);
    this.#onClose(hasTimedOut);
  }

  async #withTimeout<T>(timeoutMs: number, start: () => Promise<T>): Promise<T> {
    if (this.#failure !== null) throw this.#failure;
    const timer = setTimeout(() => this.close(`no answer in ${timeoutMs} ms`, true), timeoutMs);
    let fail: (error: Error) => void = () => {};
    try {
      return await new Promise<T>((resolve, reject) => {
        fail = reject;
        this.#pending.add(reject);
        start().then(resolve, reject);
      });
    } finally {
      clearTimeout(timer);
      this.#pending.delete(fail);
      if (this.#retired) this.retire();
    }
  }
}
