import { randomUUID } from "node:crypto";
import { gatewayLimits } from "../../limits.ts";
import type { Front } from "../../parts.ts";
import { overloaded } from "../../refusal.ts";
import { findUpstream } from "../../upstreams/lookup.ts";
import type { Conversation } from "./conversation.ts";
import type { Door } from "./doors.ts";

const SWEEP_INTERVAL_MS = 1000;
/** A stopping front waits this long for an upstream to start. One that has not started has no call to finish. */
const LAST_OPENING_MS = 2000;

export type Entry = {
  key: string;
  readonly conversation: Conversation;
  readonly door: Promise<Door>;
  readonly busy: { calls: number; streams: number };
  usedAtMs: number;
};

/** Entries are in order of use, the least recent first. */
type Route = { readonly entries: Map<string, Entry>; calls: number; bytes: number };

/** This front's conversations. Each route has its own bounds, so an upstream that hangs fills only its own. */
export class Pool {
  readonly #front: Front;
  readonly #routes = new Map<string, Route>();
  readonly #closing = new Set<Promise<void>>();
  readonly #timer = setInterval(() => this.#sweep(), SWEEP_INTERVAL_MS).unref();

  constructor(front: Front) {
    this.#front = front;
    front.stopping.addEventListener("abort", () => this.#sweep());
  }

  find(tenant: string, route: string, key: string): Entry | undefined {
    const entry = this.#routes.get(`${tenant}/${route}`)?.entries.get(key);
    if (!entry || !this.#isOutdated(entry)) return entry;
    if (entry.busy.calls === 0) this.remove(entry);
    else this.#setAside(entry);
    return undefined;
  }

  add(key: string, conversation: Conversation, open: () => Promise<Door>): Entry {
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
      this.remove(idle);
    }
    const entry = { key, conversation, door: open(), busy: { calls: 0, streams: 0 }, usedAtMs: performance.now() };
    entries.set(key, entry);
    entry.door.catch(() => this.remove(entry));
    return entry;
  }

  /** Gives the function that ends this use. */
  use(entry: Entry, kind: keyof Entry["busy"], bodyBytes: number): () => void {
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

  remove(entry: Entry): void {
    const { entries } = this.#routeOf(entry.conversation);
    if (entries.get(entry.key) !== entry) return;
    entries.delete(entry.key);
    const closed: Promise<void> = entry.conversation.close().finally(() => this.#closing.delete(closed));
    this.#closing.add(closed);
  }

  /** Resolves once every upstream's process has ended. */
  async close(): Promise<void> {
    clearInterval(this.#timer);
    for (const { entries } of this.#routes.values()) for (const entry of entries.values()) this.remove(entry);
    await Promise.all(this.#closing);
  }

  /** Its calls in flight may finish, and the sweep then ends it. */
  #setAside(entry: Entry): void {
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

  #isOutdated({ conversation: { caller, upstream } }: Entry): boolean {
    return findUpstream(this.#front, caller.sender.tenant, upstream.route) !== upstream;
  }

  #sweep(): void {
    const isStopping = this.#front.stopping.aborted;
    for (const [name, { entries, calls }] of this.#routes) {
      if (entries.size + calls === 0) this.#routes.delete(name);
      for (const entry of entries.values()) {
        const unusedMs = performance.now() - entry.usedAtMs;
        const hasLapsed = isIdle(entry) && unusedMs > gatewayLimits.idleMs;
        const holdsUpStop = isStopping && entry.conversation.isOpening && unusedMs > LAST_OPENING_MS;
        const isDone =
          entry.busy.calls === 0 && (isStopping || this.#isOutdated(entry) || entry.conversation.isKeyRevoked);
        if (hasLapsed || holdsUpStop || isDone) this.remove(entry);
      }
    }
  }
}

function isIdle({ busy, conversation }: Entry): boolean {
  return busy.calls + busy.streams + conversation.pauses.size === 0;
}
