/** Remembers which changes a client has subscribed to, and keeps those subscriptions alive at the upstream. */

import { setTimeout as sleep } from "node:timers/promises";
import {
  type McpSubscription,
  ProtocolError,
  ProtocolErrorCode,
  type Request,
  type Result,
} from "@modelcontextprotocol/client";
import { z } from "zod";
import { gatewayLimits } from "../../limits.ts";
import type { UpstreamConnection } from "./connection.ts";

const RENEWAL_MS_MAX = 5000;
const RETRY_MS = 1000;

/**
 * One client's subscriptions. An older upstream gets a request for each resource, and a newer one is asked for a
 * stream.
 */
export class Subscriptions {
  readonly #uris = new Set<string>();
  /** How many of the client's streams listen for each URI. */
  readonly #listeners = new Map<string, number>();
  #wantsLists = false;
  #stream: McpSubscription | null = null;
  #replacing: Promise<void> = Promise.resolve();

  has(uri: string): boolean {
    return this.#uris.has(uri);
  }

  /** Counts a listener for a URI. The returned function releases it, and returns true if it was the last. */
  retain(uri: string): () => boolean {
    this.#listeners.set(uri, (this.#listeners.get(uri) ?? 0) + 1);
    return () => {
      const left = (this.#listeners.get(uri) ?? 1) - 1;
      if (left === 0) return this.#listeners.delete(uri);
      this.#listeners.set(uri, left);
      return false;
    };
  }

  /** Applies a subscribe or unsubscribe request. `send` forwards the client's own request to an older upstream. */
  async change(
    connection: UpstreamConnection,
    { method, params }: Request,
    send: () => Promise<Result>,
  ): Promise<Result> {
    const uri = String(params?.uri);
    const isAdding = method === "resources/subscribe";
    if (isAdding && !this.#uris.has(uri) && this.#uris.size >= gatewayLimits.watchedResourcesMax) {
      throw new ProtocolError(
        ProtocolErrorCode.InvalidRequest,
        `At most ${gatewayLimits.watchedResourcesMax} resources can be watched`,
      );
    }
    if (!isAdding) this.#uris.delete(uri);
    const result = connection.isModern ? {} : await send();
    if (isAdding) this.#uris.add(uri);
    if (connection.isModern) await this.#listen(connection);
    return result;
  }

  /** Subscribes to changes of the lists. An older upstream reports those without being asked. */
  async watchLists(connection: UpstreamConnection): Promise<void> {
    if (this.#wantsLists) return;
    this.#wantsLists = true;
    if (connection.isModern) await this.#listen(connection).catch(() => {});
  }

  /**
   * Restores the subscriptions and the log level on a new connection. Failures are ignored, as calls can still work.
   */
  async renew(connection: UpstreamConnection, level: string | null): Promise<void> {
    const request = (method: string, params: Request["params"]) =>
      connection.client.request({ method, params }, z.unknown(), { timeout: RENEWAL_MS_MAX });
    if (connection.isModern) return this.#listen(connection).catch(() => {});
    const subscribed = Array.from(this.#uris, (uri) => request("resources/subscribe", { uri }));
    await Promise.allSettled([...subscribed, level && request("logging/setLevel", { level })]);
  }

  /**
   * Replaces the stream, one replacement at a time. Otherwise a stream with an earlier filter could be the one that is
   * kept.
   */
  #listen(connection: UpstreamConnection): Promise<void> {
    const replaced = this.#replacing.then(() => this.#replaceStream(connection));
    this.#replacing = replaced.catch(() => {});
    return replaced;
  }

  /** Reopens the stream when it ends. An upstream that restarts ends it, and no call may come to reveal that. */
  async #keepListening(connection: UpstreamConnection, stream: McpSubscription): Promise<void> {
    await stream.closed;
    const isWanted = (): boolean => this.#stream === stream && !connection.isBroken;
    while (isWanted()) {
      await sleep(RETRY_MS, undefined, { ref: false });
      if (isWanted()) await this.#listen(connection).catch(() => {});
    }
  }

  async #replaceStream(connection: UpstreamConnection): Promise<void> {
    const { client } = connection;
    const wants = this.#wantsLists;
    const filter = {
      toolsListChanged: wants,
      promptsListChanged: wants,
      resourcesListChanged: wants,
      resourceSubscriptions: [...this.#uris],
    };
    const stream = wants || this.#uris.size > 0 ? await client.listen(filter, { timeout: RENEWAL_MS_MAX }) : null;
    const earlier = this.#stream;
    this.#stream = stream;
    if (stream) void this.#keepListening(connection, stream);
    await earlier?.close();
  }
}
