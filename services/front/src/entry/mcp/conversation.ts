/** The state that the gateway keeps for one MCP client and one upstream server. */

import {
  type ClientCapabilities,
  type Implementation,
  LOG_LEVEL_META_KEY,
  type Notification,
  ProtocolError,
  type Request,
  type Result,
} from "@modelcontextprotocol/client";
import type { Caller } from "../../firewall/caller.ts";
import type { Front } from "../../front.ts";
import type { Upstream } from "../../upstreams/schemas.ts";
import { UpstreamConnection } from "./connection.ts";
import { DISCONNECTED, toUpstreamFailure, UpstreamFailure } from "./failures.ts";
import { PausedCalls } from "./paused-calls.ts";
import { Subscriptions } from "./subscriptions.ts";
import { UpstreamRequest } from "./upstream-request.ts";

/** The client's side of a conversation. It receives what the upstream sends outside any call. */
type ClientListener = {
  onNotification(notification: Notification): Promise<void>;
  onRootsRequest(): Promise<Result>;
  close(): Promise<void>;
};

type SendOptions = { readonly wantsProgress?: boolean; readonly logLevel?: unknown };

/**
 * One client's use of one upstream. No two sessions share a conversation, so no data can cross between them in the
 * upstream's memory. The connection is opened when it is first needed, and again after it breaks.
 */
export class Conversation {
  readonly front: Front;
  readonly upstream: Upstream;
  readonly pausedCalls = new PausedCalls();
  readonly subscriptions = new Subscriptions();
  readonly isModern: boolean;
  /** The caller that made the latest request. */
  caller: Caller;
  listener: ClientListener | null = null;
  /** What the client set with `logging/setLevel`. */
  logLevel: string | null = null;
  /** The upstream's name and description, once they have been recorded in the session. */
  recordedServerInfo: Implementation | undefined;
  /** Whether the client has sent anything that is judged, and so may have asked the upstream for data. */
  hasCalled = false;
  readonly #capabilities: ClientCapabilities;
  #opening: Promise<UpstreamConnection> | null = null;
  #connection: UpstreamConnection | null = null;
  readonly #closed = new AbortController();
  /** Settles when all the connections that were replaced have closed. */
  #retired: Promise<unknown> = Promise.resolve();

  constructor(front: Front, upstream: Upstream, caller: Caller, declared: ClientCapabilities, isModern: boolean) {
    const { sampling, elicitation, roots } = declared;
    this.front = front;
    this.upstream = upstream;
    this.caller = caller;
    this.isModern = isModern;
    this.#capabilities = {
      ...(sampling && { sampling }),
      ...(elicitation && { elicitation }),
      ...(upstream.takesRoots && roots && { roots }),
    };
  }

  /** The connection to the upstream, if one is open. */
  get openConnection(): UpstreamConnection | null {
    return this.#connection && !this.#connection.isBroken ? this.#connection : null;
  }

  /**
   * Whether the caller's key has been revoked. An open stream makes no further request at which that would be checked.
   */
  get isKeyRevoked(): boolean {
    const { sender, token } = this.caller;
    const state = this.front.stream.control.of(sender.tenant);
    return [sender.keyId, token?.key_id ?? null].some(
      (id) => id !== null && Boolean(state.read("ApiKey", id)?.revokedAtMs),
    );
  }

  get isOpening(): boolean {
    return this.#opening !== null;
  }

  /** Returns the open connection, or opens one. It rejects with an UpstreamFailure. */
  async connect(): Promise<UpstreamConnection> {
    if (this.#closed.signal.aborted) throw new UpstreamFailure(this.upstream.route, DISCONNECTED);
    if (this.openConnection) return this.openConnection;
    this.#opening ??= this.#open().finally(() => {
      this.#opening = null;
    });
    return this.#opening;
  }

  /** Sends a request to the upstream. Its events and its outcome are read from the returned object. */
  start(request: Request, options: SendOptions = {}): UpstreamRequest {
    const pending = new UpstreamRequest(this.upstream);
    this.#send(request, pending, options).then(
      (result) => pending.end({ kind: "result", result }),
      (error) =>
        pending.end(
          error instanceof ProtocolError
            ? { kind: "error", error }
            : { kind: "failure", failure: toUpstreamFailure(this.upstream.route, error) },
        ),
    );
    return pending;
  }

  async close(): Promise<void> {
    this.#closed.abort();
    this.pausedCalls.clear();
    await Promise.allSettled([this.#connection?.close(), this.listener?.close(), this.#opening, this.#retired]);
    await this.#connection?.close();
  }

  async #send(
    request: Request,
    pending: UpstreamRequest,
    { wantsProgress = false, logLevel }: SendOptions,
  ): Promise<Result> {
    const sendOn = (connection: UpstreamConnection): Promise<Result> => {
      const level = connection.isModern && (this.isModern ? logLevel : (this.logLevel ?? "debug"));
      const params = level
        ? { ...request.params, _meta: { ...request.params?._meta, [LOG_LEVEL_META_KEY]: level } }
        : request.params;
      const send = (): Promise<Result> => connection.send({ method: request.method, params }, pending, wantsProgress);
      return request.method.endsWith("subscribe") ? this.subscriptions.change(connection, request, send) : send();
    };
    const connection = await this.connect();
    return sendOn(connection).catch(async (error) => {
      // A server that does not know our MCP session has done nothing, so this one failure is safe to retry.
      if (!(error instanceof UpstreamFailure && connection.isSessionLost(error))) throw error;
      if (this.#connection === connection) this.#retire();
      return sendOn(await this.connect());
    });
  }

  #retire(): void {
    const connection = this.#connection;
    this.#connection = null;
    this.#retired = Promise.all([this.#retired, connection?.closeAfterGrace()]).then(() => {});
  }

  async #open(): Promise<UpstreamConnection> {
    const { settings, logger } = this.front;
    this.#retire();
    const connection = await UpstreamConnection.open({
      upstream: this.upstream,
      capabilities: this.#capabilities,
      prefersModern: this.isModern,
      version: settings.version,
      logger,
      signal: this.#closed.signal,
      onNotification: async (notification) => {
        if (!this.isKeyRevoked) await this.listener?.onNotification(notification);
      },
      onRootsRequest: async () => this.listener?.onRootsRequest() ?? { roots: [] },
    });
    this.#connection = connection;
    if (this.#closed.signal.aborted) throw new UpstreamFailure(this.upstream.route, DISCONNECTED);
    await this.subscriptions.renew(connection, this.logLevel);
    return connection;
  }
}
