import { connect, type Socket } from "node:net";
import KafkajsConnection, { type KafkajsLogger } from "kafkajs/src/network/connection.js";
import type { Exchange } from "kafkajs/src/protocol/requests/index.js";

const CONNECT_TIMEOUT_MS = 2000;
const KEEP_ALIVE_DELAY_MS = 30_000;
export const REQUEST_TIMEOUT_MS = 5000;

export type Address = { readonly host: string; readonly port: number };

// Whatever kafkajs would log also reaches the caller as a rejection.
const silent: KafkajsLogger = { debug() {}, info() {}, warn() {}, error() {}, namespace: () => silent };

/** One socket to one broker. It never reconnects and never resends: any failure ends it and all that it carries. */
export class Connection {
  readonly ready: Promise<unknown>;
  readonly #name: string;
  readonly #kafkajs: KafkajsConnection;
  readonly #onClose: () => void;
  readonly #unanswered = new Set<(error: Error) => void>();
  #socket: Socket | null = null;
  #failure: Error | null = null;
  #retired = false;

  constructor({ host, port }: Address, clientId: string, onClose: () => void) {
    this.#name = `${host}:${port}`;
    this.#onClose = onClose;
    this.#kafkajs = new KafkajsConnection({
      host,
      port,
      clientId,
      logger: silent,
      socketFactory: ({ onConnect }) => {
        const options = { host, port, noDelay: true, keepAlive: true, keepAliveInitialDelay: KEEP_ALIVE_DELAY_MS };
        this.#socket = connect(options, onConnect)
          .on("error", (error: NodeJS.ErrnoException) => this.close(error.code ?? error.message))
          .on("end", () => this.close("the broker closed the connection"));
        return this.#socket;
      },
      // The deadlines are ours. kafkajs looks for late requests ten times a second, and leaves their socket open.
      enforceRequestTimeout: false,
      requestTimeout: Infinity,
      connectionTimeout: 2 * CONNECT_TIMEOUT_MS,
    });
    this.ready = this.#within(CONNECT_TIMEOUT_MS, () => this.#kafkajs.connect());
  }

  get usable(): boolean {
    return this.#failure === null && !this.#retired;
  }

  send<Response>(exchange: Exchange<Response>, timeoutMs = REQUEST_TIMEOUT_MS): Promise<Response> {
    return this.#within(timeoutMs, () => this.#kafkajs.send(exchange));
  }

  /** Closes once the requests in flight have their answers. */
  retire(): void {
    this.#retired = true;
    if (this.#unanswered.size === 0) this.close();
  }

  close(reason = "the connection was closed"): void {
    if (this.#failure !== null) return;
    this.#failure = new Error(`Kafka broker ${this.#name}: ${reason}`);
    for (const reject of this.#unanswered) reject(this.#failure);
    // Given an error, the socket tells kafkajs too, which then clears its timers.
    this.#socket?.destroy(this.#failure);
    this.#onClose();
  }

  async #within<T>(timeoutMs: number, start: () => Promise<T>): Promise<T> {
    if (this.#failure !== null) throw this.#failure;
    const timer = setTimeout(() => this.close(`no answer in ${timeoutMs} ms`), timeoutMs);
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
