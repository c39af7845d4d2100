import { setTimeout as sleep } from "node:timers/promises";
import {
  Client,
  type ClientCapabilities,
  type Notification,
  ProtocolError,
  ProtocolErrorCode,
  type Request,
  type Result,
  StreamableHTTPClientTransport,
} from "@modelcontextprotocol/client";
import type { Logger } from "pino";
import { z } from "zod";
import type { Exchange } from "./exchange.ts";
import { failureOf, UpstreamFailure } from "./failures.ts";
import { connectionTo, STREAM_BROKEN } from "./transports.ts";
import type { Upstream } from "./upstreams.ts";

/** An exchange keeps its own time. */
const NO_TIMEOUT_MS = 2 ** 31 - 1;
const GOODBYE_MS = 1000;
const anyResult = z.looseObject({});

export type LinkOptions = {
  readonly upstream: Upstream;
  readonly capabilities: ClientCapabilities;
  /** The client's own era is tried first, since least is then lost in translation. */
  readonly prefersModern: boolean;
  readonly version: string;
  readonly logger: Logger;
  /** For what the upstream sends outside any exchange. */
  readonly onNotification: (notification: Notification) => Promise<void>;
  readonly onRootsRequest: () => Promise<Result>;
};

/** The gateway's connection to an upstream, as one client. */
export class Link {
  readonly client: Client;
  readonly #options: LinkOptions;
  readonly #exchanges = new Set<Exchange>();
  #isBroken = false;

  static async open(options: LinkOptions): Promise<Link> {
    const canBeModern = options.upstream.transport !== "sse";
    const connect = (negotiates: boolean): Promise<Link> => new Link(options, negotiates && canBeModern).#connect();
    try {
      return await connect(options.prefersModern).catch((error) => {
        // An upstream that refuses `initialize` may speak only the newer protocol.
        const isRefusal = error instanceof ProtocolError || failureOf("", error).httpStatus === 400;
        if (options.prefersModern || !isRefusal) throw error;
        return connect(true);
      });
    } catch (error) {
      throw failureOf(options.upstream.route, error);
    }
  }

  private constructor(options: LinkOptions, negotiates: boolean) {
    const { capabilities, version, onNotification } = options;
    this.#options = options;
    this.client = new Client(
      { name: "headgate", version },
      { capabilities, versionNegotiation: { mode: negotiates ? "auto" : "legacy" } },
    );
    this.client.onclose = () => {
      this.#isBroken = true;
    };
    this.client.fallbackRequestHandler = ({ method, params }) => this.#ask({ method, params });
    this.client.fallbackNotificationHandler = async (notification) => {
      const exchange = notification.method === "notifications/message" ? this.#latest() : undefined;
      await (exchange ? exchange.notify(notification) : onNotification(notification));
    };
  }

  get isModern(): boolean {
    return this.client.getProtocolEra() === "modern";
  }

  get isBroken(): boolean {
    return this.#isBroken;
  }

  /** Resolves with the upstream's result. It rejects with the upstream's ProtocolError, or an UpstreamFailure. */
  async send(request: Request, exchange: Exchange, wantsProgress: boolean): Promise<Result> {
    const onprogress = (params: object): void => {
      exchange.restartClock();
      exchange.notify({ method: "notifications/progress", params: { ...params } });
    };
    const options = {
      signal: exchange.signal,
      timeout: NO_TIMEOUT_MS,
      allowInputRequired: true,
      ...(wantsProgress && { onprogress }),
    };
    this.#exchanges.add(exchange);
    try {
      if (request.method !== "tools/call") return await this.client.request(request, anyResult, options);
      // Only callTool mirrors arguments into the headers that a tool asks for.
      const { params } = request;
      return await this.client.callTool({ ...params, name: String(params?.name) }, options);
    } catch (error) {
      throw this.#explain(error);
    } finally {
      this.#exchanges.delete(exchange);
    }
  }

  async close(): Promise<void> {
    const { transport } = this.client;
    this.#isBroken = true;
    if (transport instanceof StreamableHTTPClientTransport) {
      await Promise.race([transport.terminateSession().catch(() => {}), sleep(GOODBYE_MS, undefined, { ref: false })]);
    }
    await this.client.close();
  }

  async #connect(): Promise<Link> {
    const { upstream, logger } = this.#options;
    const { transport, stderr } = connectionTo(upstream);
    const timeout = upstream.timeoutSeconds * 1000;
    const late = new AbortController();
    // The SDK's timeout covers each request, and not the opening of a stream.
    const overdue = sleep(timeout, undefined, { signal: late.signal }).then(() => {
      throw new UpstreamFailure(upstream.route, `did not answer within ${upstream.timeoutSeconds} s`);
    });
    try {
      await Promise.race([this.client.connect(transport, { timeout }), overdue]);
      return this;
    } catch (error) {
      logger.warn({ route: upstream.route, stderr: stderr() }, failureOf(upstream.route, error).message);
      void transport.close().catch(() => {});
      throw error;
    } finally {
      late.abort();
    }
  }

  #explain(error: unknown): Error {
    const { route } = this.#options.upstream;
    if (error instanceof ProtocolError)
      return error.code === STREAM_BROKEN ? new UpstreamFailure(route, "closed the connection") : error;
    const failure = failureOf(route, error);
    // Either is how a server that has restarted says that it does not know our session.
    if (failure.httpStatus === 404 || failure.httpStatus === 400) this.#isBroken = true;
    return failure;
  }

  /** The older protocol does not say which call a request or a log line belongs to. The latest is the likeliest. */
  #latest(): Exchange | undefined {
    const open = [...this.#exchanges];
    return open.findLast(({ isAsking }) => !isAsking) ?? open.at(-1);
  }

  async #ask(request: Request): Promise<Result> {
    const exchange = this.#latest();
    if (request.method === "roots/list" && !(exchange && this.#options.prefersModern))
      return this.#options.onRootsRequest();
    if (!["roots/list", "sampling/createMessage", "elicitation/create"].includes(request.method)) {
      throw new ProtocolError(ProtocolErrorCode.MethodNotFound, "Method not found");
    }
    if (!exchange)
      throw new ProtocolError(
        ProtocolErrorCode.InvalidRequest,
        "The gateway passes this request on only during a call",
      );
    return exchange.ask(request);
  }
}
