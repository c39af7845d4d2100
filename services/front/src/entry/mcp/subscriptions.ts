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
import type { Link } from "./link.ts";

const RENEWAL_MS_MAX = 5000;
const RETRY_MS = 1000;

/** What a client wants to hear of. An older upstream is asked for each resource, and a newer one for a stream. */
export class Subscriptions {
  readonly #uris = new Set<string>();
  /** How many of the client's streams listen for each URI. */
  readonly #holds = new Map<string, number>();
  #wantsLists = false;
  #stream: McpSubscription | null = null;
  #turn: Promise<void> = Promise.resolve();

  has(uri: string): boolean {
    return this.#uris.has(uri);
  }

  /** Gives the function that lets go, which is true for the last to do so. */
  hold(uri: string): () => boolean {
    this.#holds.set(uri, (this.#holds.get(uri) ?? 0) + 1);
    return () => {
      const left = (this.#holds.get(uri) ?? 1) - 1;
      if (left === 0) return this.#holds.delete(uri);
      this.#holds.set(uri, left);
      return false;
    };
  }

  /** `send` passes the client's own subscribe or unsubscribe request on. */
  async change(link: Link, { method, params }: Request, send: () => Promise<Result>): Promise<Result> {
    const uri = String(params?.uri);
    const isAdding = method === "resources/subscribe";
    if (isAdding && !this.#uris.has(uri) && this.#uris.size >= gatewayLimits.watchedResourcesMax) {
      throw new ProtocolError(
        ProtocolErrorCode.InvalidRequest,
        `At most ${gatewayLimits.watchedResourcesMax} resources can be watched`,
      );
    }
    if (!isAdding) this.#uris.delete(uri);
    const result = link.isModern ? {} : await send();
    if (isAdding) this.#uris.add(uri);
    if (link.isModern) await this.#listen(link);
    return result;
  }

  /** An older upstream tells of changed lists unasked. */
  async watchLists(link: Link): Promise<void> {
    if (this.#wantsLists) return;
    this.#wantsLists = true;
    if (link.isModern) await this.#listen(link).catch(() => {});
  }

  /** For a new link. An upstream that will not take them again can still answer calls. */
  async renew(link: Link, level: string | null): Promise<void> {
    const ask = (method: string, params: Request["params"]) =>
      link.client.request({ method, params }, z.unknown(), { timeout: RENEWAL_MS_MAX });
    if (link.isModern) return this.#listen(link).catch(() => {});
    const subscribed = Array.from(this.#uris, (uri) => ask("resources/subscribe", { uri }));
    await Promise.allSettled([...subscribed, level && ask("logging/setLevel", { level })]);
  }

  /** One at a time, or a stream with an earlier filter could be the one that is kept. */
  #listen(link: Link): Promise<void> {
    const turn = this.#turn.then(() => this.#replaceStream(link));
    this.#turn = turn.catch(() => {});
    return turn;
  }

  /** An upstream that restarts ends the stream, and no call may come to show it. */
  async #keepListening(link: Link, stream: McpSubscription): Promise<void> {
    await stream.closed;
    const isWanted = (): boolean => this.#stream === stream && !link.isBroken;
    while (isWanted()) {
      await sleep(RETRY_MS, undefined, { ref: false });
      if (isWanted()) await this.#listen(link).catch(() => {});
    }
  }

  async #replaceStream(link: Link): Promise<void> {
    const { client } = link;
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
    if (stream) void this.#keepListening(link, stream);
    await earlier?.close();
  }
}
