/** Connects to an upstream MCP server, finds which version of the protocol it speaks, and sends it requests. */

import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import {
  Client,
  type ClientCapabilities,
  isJSONRPCErrorResponse,
  type JsonSchemaValidator,
  type jsonSchemaValidator,
  type Notification,
  ProtocolError,
  ProtocolErrorCode,
  type Request,
  type Result,
  SdkHttpError,
  SseError,
  StreamableHTTPClientTransport,
  type Transport,
} from "@modelcontextprotocol/client";
import type { Logger } from "pino";
import { z } from "zod";
import { gatewayLimits } from "../../limits.ts";
import type { Upstream } from "../../upstreams/schemas.ts";
import { CLOSED, DISCONNECTED, isUpstreamError, toUpstreamFailure, UpstreamFailure } from "./failures.ts";
import { StdioTransport } from "./stdio-transport.ts";
import { createTransport } from "./transports.ts";
import type { UpstreamRequest } from "./upstream-request.ts";

/** Turns off the SDK's timeout, because each UpstreamRequest has its own. */
const NO_TIMEOUT_MS = 2 ** 31 - 1;
const CLOSE_WAIT_MS = 1000;
/** Some older programs never answer a method that they do not know. */
const PROBE_MS_MAX = 3000;
const anyResult = z.looseObject({});

/**
 * The client validates results, and the gateway does not. A slow pattern in an upstream's schema could stall every
 * route.
 */
const NO_VALIDATION: jsonSchemaValidator = {
  getValidator<T>(): JsonSchemaValidator<T> {
    return (data) => ({ valid: true, data: z.custom<T>().parse(data), errorMessage: undefined });
  },
};

/**
 * How the protocol version is found: by assuming the older one, by a probe that gives up early, or by one that waits.
 */
type Probing = "none" | "brief" | "patient";

type ConnectionOptions = {
  readonly upstream: Upstream;
  readonly capabilities: ClientCapabilities;
  /** The client's own protocol version is tried first, because the least is then lost in translation. */
  readonly prefersModern: boolean;
  readonly version: string;
  readonly logger: Logger;
  /** Aborts an attempt to connect. */
  readonly signal: AbortSignal;
  /** Receives what the upstream sends outside any request. */
  readonly onNotification: (notification: Notification) => Promise<void>;
  readonly onRootsRequest: () => Promise<Result>;
};

/** The gateway's connection to an upstream, on behalf of one client. */
export class UpstreamConnection {
  readonly client: Client;
  readonly #options: ConnectionOptions;
  readonly #inFlight = new Set<UpstreamRequest>();
  readonly #transport: Transport;
  readonly #broken = new AbortController();
  #closing: Promise<void> | undefined;

  static async open(options: ConnectionOptions): Promise<UpstreamConnection> {
    const { upstream, prefersModern, signal } = options;
    const connect = (probing: Probing): Promise<UpstreamConnection> =>
      new UpstreamConnection(options, probing).#connect();
    const isProgram = upstream.transport === "stdio";
    try {
      if (upstream.transport === "sse") return await connect("none");
      if (prefersModern && !isProgram) return await connect("patient");
      return await connect(prefersModern ? "brief" : "none").catch((error) => {
        signal.throwIfAborted();
        // An upstream that refuses `initialize` may speak only the newer protocol.
        if (isUpstreamError(error) || toUpstreamFailure("", error).httpStatus === 400) return connect("patient");
        // Some older programs exit at a first message that is not `initialize`.
        if (prefersModern && toUpstreamFailure("", error).what.startsWith("exited")) return connect("none");
        throw error;
      });
    } catch (error) {
      if (!isUpstreamError(error)) throw toUpstreamFailure(upstream.route, error);
      throw new UpstreamFailure(upstream.route, `refused to start a session (JSON-RPC error ${error.code})`);
    }
  }

  private constructor(options: ConnectionOptions, probing: Probing) {
    const { upstream, capabilities, version, onNotification } = options;
    this.#options = options;
    this.#transport = createTransport(upstream, (what) => this.#break(what));
    const probe = probing === "brief" ? { timeoutMs: Math.min(PROBE_MS_MAX, upstream.timeoutSeconds * 500) } : {};
    this.client = new Client(
      { name: "headgate", version },
      {
        capabilities,
        jsonSchemaValidator: NO_VALIDATION,
        versionNegotiation: { mode: probing === "none" ? "legacy" : "auto", probe },
      },
    );
    this.client.onerror = (error) => {
      // An SSE session ends with its stream, although the SDK would open another stream as if it had not.
      if (error instanceof SseError)
        this.#break(error.code && error.code !== 200 ? `answered with HTTP status ${error.code}` : CLOSED);
    };
    this.client.fallbackRequestHandler = ({ method, params }) => this.#requestInput({ method, params });
    this.client.fallbackNotificationHandler = async (notification) => {
      if (JSON.stringify(notification).length > gatewayLimits.noticeCharsMax) return;
      const pending = notification.method === "notifications/message" ? this.#latest() : undefined;
      await (pending ? pending.notify(notification) : onNotification(notification));
    };
  }

  get isModern(): boolean {
    return this.client.getProtocolEra() === "modern";
  }

  get isBroken(): boolean {
    return this.#broken.signal.aborted;
  }

  /** Resolves with the upstream's result. It rejects with the upstream's ProtocolError, or an UpstreamFailure. */
  async send(request: Request, pending: UpstreamRequest, wantsProgress: boolean): Promise<Result> {
    const onprogress = (params: object): void => {
      pending.restartTimeout();
      if (JSON.stringify(params).length > gatewayLimits.noticeCharsMax) return;
      pending.notify({ method: "notifications/progress", params: { ...params } });
    };
    const options = {
      signal: pending.signal,
      timeout: NO_TIMEOUT_MS,
      allowInputRequired: true,
      ...(wantsProgress && { onprogress }),
    };
    this.#inFlight.add(pending);
    try {
      if (request.method !== "tools/call") return await this.client.request(request, anyResult, options);
      // Only callTool mirrors arguments into the headers that a tool asks for.
      const { params } = request;
      return await this.client.callTool({ ...params, name: String(params?.name) }, options);
    } catch (error) {
      throw this.#explain(error);
    } finally {
      this.#inFlight.delete(pending);
    }
  }

  /** True if the failure is how a server that has restarted says that it does not know our session. */
  isSessionLost({ httpStatus }: UpstreamFailure): boolean {
    return this.#transport.sessionId !== undefined && (httpStatus === 404 || httpStatus === 400);
  }

  /** Closes after a short wait, in which calls in flight can learn that the session is gone and be sent again. */
  async closeAfterGrace(): Promise<void> {
    if (this.#inFlight.size > 0 && !this.isBroken) await sleep(CLOSE_WAIT_MS);
    await this.close();
  }

  /** Closes the connection. For a stdio upstream, it resolves once the process has ended. */
  close(): Promise<void> {
    this.#broken.abort(new UpstreamFailure(this.#options.upstream.route, DISCONNECTED));
    this.#closing ??= Promise.resolve().then(async () => {
      const transport = this.#transport;
      for (const pending of this.#inFlight) pending.end({ kind: "failure", failure: this.#broken.signal.reason });
      if (transport instanceof StreamableHTTPClientTransport) {
        const terminated = transport.terminateSession().catch(() => {});
        await Promise.race([terminated, sleep(CLOSE_WAIT_MS, undefined, { ref: false })]);
      }
      await transport.close().catch(() => {});
    });
    return this.#closing;
  }

  /** Marks the connection as broken and closes it. Every call in flight is told the first cause. */
  #break(what: string): void {
    if (this.isBroken) return;
    const { upstream, logger } = this.#options;
    const failure = new UpstreamFailure(upstream.route, what);
    const stderr = this.#transport instanceof StdioTransport ? this.#transport.stderr : undefined;
    logger.warn({ route: upstream.route, stderr }, failure.message);
    this.#broken.abort(failure);
    void this.close();
  }

  async #connect(): Promise<UpstreamConnection> {
    const { upstream, signal } = this.#options;
    const giveUp = (): void => void this.close();
    // The SDK's timeout covers each request, and not the opening of a stream.
    const timer = setTimeout(
      () => this.#break(`did not answer within ${upstream.timeoutSeconds} s`),
      upstream.timeoutSeconds * 1000,
    );
    signal.addEventListener("abort", giveUp);
    try {
      const broken = once(this.#broken.signal, "abort");
      await Promise.race([this.client.connect(this.#transport, { timeout: NO_TIMEOUT_MS }), broken]);
      this.#broken.signal.throwIfAborted();
      return this;
    } catch (error) {
      const cause = this.isBroken ? this.#broken.signal.reason : error;
      const closed = this.close();
      if (signal.aborted) await closed;
      throw cause;
    } finally {
      clearTimeout(timer);
      signal.removeEventListener("abort", giveUp);
    }
  }

  #explain(error: unknown): Error {
    const { route } = this.#options.upstream;
    if (isUpstreamError(error)) return error;
    if (this.isBroken) return this.#broken.signal.reason;
    return (this.isModern && parseRpcError(error)) || toUpstreamFailure(route, error);
  }

  /** The older protocol does not say which call a request or a log line belongs to. The latest is the likeliest. */
  #latest(): UpstreamRequest | undefined {
    const open = [...this.#inFlight];
    return open.findLast(({ isAwaitingInput }) => !isAwaitingInput) ?? open.at(-1);
  }

  async #requestInput(request: Request): Promise<Result> {
    const pending = this.#latest();
    if (request.method === "roots/list" && !(pending && this.#options.prefersModern))
      return this.#options.onRootsRequest();
    if (!["roots/list", "sampling/createMessage", "elicitation/create"].includes(request.method)) {
      throw new ProtocolError(ProtocolErrorCode.MethodNotFound, "Method not found");
    }
    if (!pending)
      throw new ProtocolError(
        ProtocolErrorCode.InvalidRequest,
        "The gateway passes this request on only during a call",
      );
    return pending.requestInput(request);
  }
}

/** The newer protocol sends some JSON-RPC errors, such as that of an unknown method, with status 404. */
function parseRpcError(error: unknown): ProtocolError | undefined {
  if (!(error instanceof SdkHttpError) || error.status !== 404) return undefined;
  try {
    const body = JSON.parse(z.object({ text: z.string() }).parse(error.data).text);
    return isJSONRPCErrorResponse(body)
      ? new ProtocolError(body.error.code, body.error.message, body.error.data)
      : undefined;
  } catch {
    return undefined;
  }
}
