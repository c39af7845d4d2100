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
import type { Front } from "../../parts.ts";
import type { Upstream } from "../../upstreams/schemas.ts";
import { Exchange } from "./exchange.ts";
import { DISCONNECTED, failureOf, UpstreamFailure } from "./failures.ts";
import { Link } from "./link.ts";
import { Pauses } from "./pauses.ts";
import { Subscriptions } from "./subscriptions.ts";

/** The client's side of a conversation, for what an upstream sends outside any call. */
export type Listener = {
  onNotification(notification: Notification): Promise<void>;
  onRootsRequest(): Promise<Result>;
  close(): Promise<void>;
};

export type Sending = { readonly wantsProgress?: boolean; readonly logLevel?: unknown };

/**
 * One client's dealings with one upstream. No two sessions share one, so that nothing can cross between them in an
 * upstream's memory. Its link is opened when first needed, and again after it breaks.
 */
export class Conversation {
  readonly front: Front;
  readonly upstream: Upstream;
  readonly pauses = new Pauses();
  readonly watched = new Subscriptions();
  readonly isModern: boolean;
  /** Whoever made the latest request. */
  caller: Caller;
  listener: Listener | null = null;
  /** What the client set with `logging/setLevel`. */
  logLevel: string | null = null;
  /** The upstream's name and description, once the session holds them. */
  recordedServerInfo: Implementation | undefined;
  /** Whether the client has sent anything that is judged, and so may have asked the upstream for data. */
  hasCalled = false;
  readonly #capabilities: ClientCapabilities;
  #opening: Promise<Link> | null = null;
  #link: Link | null = null;
  readonly #closed = new AbortController();
  /** Links that were replaced, and are still closing. */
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

  /** The link, if one is open. */
  get openLink(): Link | null {
    return this.#link && !this.#link.isBroken ? this.#link : null;
  }

  /** A stream makes no further request at which its key would be checked. */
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

  /** It rejects with an UpstreamFailure. */
  async link(): Promise<Link> {
    if (this.#closed.signal.aborted) throw new UpstreamFailure(this.upstream.route, DISCONNECTED);
    if (this.openLink) return this.openLink;
    this.#opening ??= this.#open().finally(() => {
      this.#opening = null;
    });
    return this.#opening;
  }

  start(request: Request, sending: Sending = {}): Exchange {
    const exchange = new Exchange(this.upstream);
    this.#send(request, exchange, sending).then(
      (result) => exchange.end({ kind: "result", result }),
      (error) =>
        exchange.end(
          error instanceof ProtocolError
            ? { kind: "error", error }
            : { kind: "failure", failure: failureOf(this.upstream.route, error) },
        ),
    );
    return exchange;
  }

  async close(): Promise<void> {
    this.#closed.abort();
    this.pauses.clear();
    await Promise.allSettled([this.#link?.close(), this.listener?.close(), this.#opening, this.#retired]);
    await this.#link?.close();
  }

  async #send(request: Request, exchange: Exchange, { wantsProgress = false, logLevel }: Sending): Promise<Result> {
    const sendOn = (link: Link): Promise<Result> => {
      const level = link.isModern && (this.isModern ? logLevel : (this.logLevel ?? "debug"));
      const params = level
        ? { ...request.params, _meta: { ...request.params?._meta, [LOG_LEVEL_META_KEY]: level } }
        : request.params;
      const send = (): Promise<Result> => link.send({ method: request.method, params }, exchange, wantsProgress);
      return request.method.endsWith("subscribe") ? this.watched.change(link, request, send) : send();
    };
    const link = await this.link();
    return sendOn(link).catch(async (error) => {
      // A server that does not know our session has done nothing, so this one failure is safe to repeat.
      if (!(error instanceof UpstreamFailure && link.isForgottenBy(error))) throw error;
      if (this.#link === link) this.#retire();
      return sendOn(await this.link());
    });
  }

  #retire(): void {
    const link = this.#link;
    this.#link = null;
    this.#retired = Promise.all([this.#retired, link?.closeWhenQuiet()]).then(() => {});
  }

  async #open(): Promise<Link> {
    const { settings, logger } = this.front;
    this.#retire();
    const link = await Link.open({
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
    this.#link = link;
    if (this.#closed.signal.aborted) throw new UpstreamFailure(this.upstream.route, DISCONNECTED);
    await this.watched.renew(link, this.logLevel);
    return link;
  }
}
