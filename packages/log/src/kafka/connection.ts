import type { Socket } from "node:net";
import type { SecureContext } from "node:tls";
import KafkajsConnection, { type KafkajsLogger } from "kafkajs/src/network/connection.js";
import type { Exchange } from "kafkajs/src/protocol/requests/index.js";
import { type Sasl, SaslSession, type Wire } from "./sasl.ts";
import { type Address, openSocket } from "./socket.ts";

const CONNECT_TIMEOUT_MS = 2000;
const TLS_CONNECT_TIMEOUT_MS = 5000;
export const REQUEST_TIMEOUT_MS = 5000;

/** Who we are to a broker. Without `tls` the connection is plain, and without `sasl` there is no login. */
export type Client = {
  readonly clientId: string;
  readonly tls?: SecureContext | undefined;
  readonly sasl?: Sasl | undefined;
};

// Whatever kafkajs would log also reaches the caller as a rejection.
const silent: KafkajsLogger = { debug() {}, info() {}, warn() {}, error() {}, namespace: () => silent };

/** One socket to one broker. It never reconnects and never resends: any failure ends it and all that it carries. */
export class Connection {
  readonly ready: Promise<unknown>;
  readonly #name: string;
  readonly #kafkajs: KafkajsConnection;
  readonly #session: SaslSession | null;
  readonly #onClose: (hasTimedOut: boolean) => void;
  readonly #unanswered = new Set<(error: Error) => void>();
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
      // The deadlines are ours. kafkajs looks for late requests ten times a second, and leaves their socket open.
      enforceRequestTimeout: false,
      requestTimeout: Infinity,
      connectionTimeout: 2 * connectTimeoutMs,
    });
    const wire: Wire = {
      send: (exchange) => this.#kafkajs.send(exchange),
      close: (reason) => this.close(reason),
      logger: silent,
    };
    const session = sasl ? new SaslSession(sasl, wire) : null;
    this.#session = session;
    const connected = this.#within(connectTimeoutMs, () => this.#kafkajs.connect());
    this.ready = session ? connected.then(() => this.#within(REQUEST_TIMEOUT_MS, () => session.valid())) : connected;
  }

  get usable(): boolean {
    return this.#failure === null && !this.#retired;
  }

  send<Response>(exchange: Exchange<Response>, timeoutMs = REQUEST_TIMEOUT_MS): Promise<Response> {
    const session = this.#session;
    if (session === null) return this.#within(timeoutMs, () => this.#kafkajs.send(exchange));
    return this.#within(timeoutMs, () => session.valid().then(() => this.#kafkajs.send(exchange)));
  }

  /** Closes once the requests in flight have their answers. */
  retire(): void {
    this.#retired = true;
    if (this.#unanswered.size === 0) this.close();
  }

  close(reason = "the connection was closed", hasTimedOut = false): void {
    if (this.#failure !== null) return;
    this.#failure = new Error(`Kafka broker ${this.#name}: ${reason}`);
    for (const reject of this.#unanswered) reject(this.#failure);
    // Given an error, the socket tells kafkajs too, which then clears its timers.
    this.#socket?.destroy(this.#failure);
    this.#onClose(hasTimedOut);
  }

  async #within<T>(timeoutMs: number, start: () => Promise<T>): Promise<T> {
    if (this.#failure !== null) throw this.#failure;
    const timer = setTimeout(() => this.close(`no answer in ${timeoutMs} ms`, true), timeoutMs);
    let fail: (error: Error) => void = () => {};
    try {
      return await new Promise<T>((resolve, reject) => {
        fail = reject;
        this.#unanswered.add(reject);
        start().then(resolve, reject);
      });
    } finally {
      clearTimeout(timer);
      this.#unanswered.delete(fail);
      if (this.#retired) this.retire();
    }
  }
}
