/** Finds or creates the conversation for each request, limits how many there are, and closes those that are done. */

import { randomUUID } from "node:crypto";
import {
  CLIENT_CAPABILITIES_META_KEY,
  type ClientCapabilities,
  isInitializeRequest,
  isSpecType,
} from "@modelcontextprotocol/server";
import { LRUCache } from "lru-cache";
import { stringify } from "safe-stable-stringify";
import { z } from "zod";
import type { Caller } from "../../firewall/caller.ts";
import type { Front } from "../../front.ts";
import { gatewayLimits } from "../../limits.ts";
import { overloaded, Refusal } from "../../refusal.ts";
import { findUpstream } from "../../upstreams/lookup.ts";
import type { Upstream } from "../../upstreams/schemas.ts";
import { Conversation } from "./conversation.ts";
import { createSessionHandler, createStatelessHandler, type HttpHandler } from "./http-handlers.ts";

const SESSION_ID = /^hg-[0-9a-f-]{36}$/;
const ENDED_SESSIONS_KEPT = 10_000;

const Envelope = z.object({
  params: z.object({ _meta: z.object({ [CLIENT_CAPABILITIES_META_KEY]: z.unknown().nonoptional() }) }),
});

const SWEEP_INTERVAL_MS = 1000;
/** A stopping front waits this long for an upstream to start. One that has not started has no call to finish. */
const LAST_OPENING_MS = 2000;

/** A conversation in the pool, with its HTTP handler and the number of calls and streams that are using it. */
type PoolEntry = {
  key: string;
  readonly conversation: Conversation;
  readonly httpHandler: Promise<HttpHandler>;
  readonly busy: { calls: number; streams: number };
  usedAtMs: number;
};

/** The conversations and the load of one route. Entries are in order of use, the least recent first. */
type Route = { readonly entries: Map<string, PoolEntry>; calls: number; bytes: number };

/** This front's conversations. Each route has its own limits, so an upstream that hangs affects only its own route. */
export class ConversationPool {
  readonly #front: Front;
  readonly #routes = new Map<string, Route>();
  readonly #closing = new Set<Promise<void>>();
  readonly #ended = new LRUCache<string, true>({ max: ENDED_SESSIONS_KEPT });
  readonly #timer = setInterval(() => this.#sweep(), SWEEP_INTERVAL_MS).unref();

  constructor(front: Front) {
    this.#front = front;
    front.stopping.addEventListener("abort", () => this.#sweep());
  }

  /** Returns the conversation that a request belongs to. An MCP session id selects only among the caller's own. */
  findOrCreate(caller: Caller, upstream: Upstream, sessionId: string | undefined, body: unknown): PoolEntry {
    const keyOf = (...rest: unknown[]): string =>
      stringify([caller.session, caller.agent, caller.run?.run.id, ...rest]);
    const find = (key: string): PoolEntry | undefined => this.#find(caller.sender.tenant, upstream.route, key);
    const begin = (declared: ClientCapabilities, isModern: boolean) =>
      new Conversation(this.#front, upstream, caller, declared, isModern);

    const envelope = Envelope.safeParse(body).data?.params._meta;
    if (!envelope && isInitializeRequest(body)) {
      const [id, conversation] = [`hg-${randomUUID()}`, begin(body.params.capabilities, false)];
      const end = (): void => {
        this.#ended.set(id, true);
        this.#remove(entry);
      };
      const entry: PoolEntry = this.#add(keyOf(id), conversation, () => createSessionHandler(conversation, id, end));
      return entry;
    }
    if (!envelope && sessionId !== undefined) {
      if (!SESSION_ID.test(sessionId) || this.#ended.has(sessionId)) throw new Refusal(404, "Session not found");
      const session = find(keyOf(sessionId));
      if (session) return session;
    }
    const claimed = envelope?.[CLIENT_CAPABILITIES_META_KEY];
    const { sampling, elicitation, roots } = isSpecType.ClientCapabilities(claimed) ? claimed : {};
    const key = keyOf(envelope !== undefined, sampling, elicitation, roots);
    const known = find(key);
    if (known) return known;
    const conversation = begin(JSON.parse(JSON.stringify({ sampling, elicitation, roots })), envelope !== undefined);
    return this.#add(key, conversation, async () => createStatelessHandler(conversation));
  }

  #find(tenant: string, route: string, key: string): PoolEntry | undefined {
    const entry = this.#routes.get(`${tenant}/${route}`)?.entries.get(key);
    if (!entry || !this.#isOutdated(entry)) return entry;
    if (entry.busy.calls === 0) this.#remove(entry);
    else this.#setAside(entry);
    return undefined;
  }

  #add(key: string, conversation: Conversation, open: () => Promise<HttpHandler>): PoolEntry {
    const { upstream } = conversation;
    const { entries } = this.#routeOf(conversation);
    if (entries.size >= gatewayLimits.conversationsMax[upstream.transport]) {
      const idle = [...entries.values()].find(isIdle);
      if (!idle)
        throw overloaded(
          this.#front.metrics,
          "route_full",
          503,
          `Route '${upstream.route}' has too many clients. Try again.`,
        );
      this.#remove(idle);
    }
    const entry = {
      key,
      conversation,
      httpHandler: open(),
      busy: { calls: 0, streams: 0 },
      usedAtMs: performance.now(),
    };
    entries.set(key, entry);
    entry.httpHandler.catch(() => this.#remove(entry));
    return entry;
  }

  /** Counts a call or a stream against the route's limits, and returns the function that releases it. */
  acquire(entry: PoolEntry, kind: keyof PoolEntry["busy"], bodyBytes: number): () => void {
    const route = this.#routeOf(entry.conversation);
    const calls = Number(kind === "calls");
    const bytes = calls * bodyBytes;
    if (
      route.calls + calls > gatewayLimits.callsInFlightMax ||
      route.bytes + bytes > gatewayLimits.callBytesInFlightMax
    ) {
      const detail = `Route '${entry.conversation.upstream.route}' has too many calls in flight. Try again.`;
      throw overloaded(this.#front.metrics, "route_full", 429, detail);
    }
    const count = (sign: number): void => {
      route.calls += sign * calls;
      route.bytes += sign * bytes;
      entry.busy[kind] += sign;
      entry.usedAtMs = performance.now();
      if (route.entries.get(entry.key) === entry && route.entries.delete(entry.key))
        route.entries.set(entry.key, entry);
    };
    count(1);
    return () => {
      count(-1);
      if (this.#front.stopping.aborted) this.#sweep();
    };
  }

  #remove(entry: PoolEntry): void {
    const { entries } = this.#routeOf(entry.conversation);
    if (entries.get(entry.key) !== entry) return;
    entries.delete(entry.key);
    const closed: Promise<void> = entry.conversation.close().finally(() => this.#closing.delete(closed));
    this.#closing.add(closed);
  }

  /** Resolves once every upstream's process has ended. */
  async close(): Promise<void> {
    clearInterval(this.#timer);
    for (const { entries } of this.#routes.values()) for (const entry of entries.values()) this.#remove(entry);
    await Promise.all(this.#closing);
  }

  /** Hides an entry from new requests. Its calls in flight may finish, and the sweep then closes it. */
  #setAside(entry: PoolEntry): void {
    const { entries } = this.#routeOf(entry.conversation);
    entries.delete(entry.key);
    entry.key = randomUUID();
    entries.set(entry.key, entry);
  }

  #routeOf({ caller, upstream }: Conversation): Route {
    const name = `${caller.sender.tenant}/${upstream.route}`;
    const route = this.#routes.get(name) ?? { entries: new Map(), calls: 0, bytes: 0 };
    this.#routes.set(name, route);
    return route;
  }

  #isOutdated({ conversation: { caller, upstream } }: PoolEntry): boolean {
    return findUpstream(this.#front, caller.sender.tenant, upstream.route) !== upstream;
  }

  #sweep(): void {
    const isStopping = this.#front.stopping.aborted;
    for (const [name, { entries, calls }] of this.#routes) {
      if (entries.size + calls === 0) this.#routes.delete(name);
      for (const entry of entries.values()) {
        const unusedMs = performance.now() - entry.usedAtMs;
        const hasExpired = isIdle(entry) && unusedMs > gatewayLimits.idleMs;
        const delaysShutdown = isStopping && entry.conversation.isOpening && unusedMs > LAST_OPENING_MS;
        const isDone =
          entry.busy.calls === 0 && (isStopping || this.#isOutdated(entry) || entry.conversation.isKeyRevoked);
        if (hasExpired || delaysShutdown || isDone) this.#remove(entry);
      }
    }
  }
}

function isIdle({ busy, conversation }: PoolEntry): boolean {
  return busy.calls + busy.streams + conversation.pausedCalls.size === 0;
}
