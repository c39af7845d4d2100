import { EventEmitter, once } from "node:events";
import { type AuditEvent, eventsOf } from "@headgate/audit";
import { hashDecision, NO_TENANT } from "@headgate/history";
import { type Batch, landedInPlace, OffsetOutOfRange, type Partition } from "@headgate/log";
import { tenantKey, Undecodable } from "@headgate/schemas";
import type { Service } from "./parts.ts";

const RECENT_OFFSETS_MAX = 8192;
/** About what one fetch brings. A longer read would fetch ahead, for nothing. */
const OLD_OFFSETS_MAX = 2048;
const GATHER_MS = 25;

/** One decision, and what it means to the audit. */
export type Entry = {
  readonly offset: number;
  readonly tenant: string;
  readonly sequence: number;
  readonly hash: Buffer;
  readonly previousHash: Buffer;
  readonly events: readonly AuditEvent[];
};

export type Stretch = { readonly entries: readonly Entry[]; readonly nextOffset: number };

type Parts = Pick<Service, "log" | "codecs" | "logger" | "metrics">;

/**
 * A partition's decisions, for many readers at their own pace. The latest are decoded once, for all. A reader that is
 * further behind gets a batch of its own from the log each time it asks, so one that is stuck holds nothing open.
 */
export class Feed {
  readonly #parts: Parts;
  readonly #at: Partition;
  readonly #growth = new EventEmitter().setMaxListeners(0);
  readonly #recent: Stretch[] = [];
  #recentFrom: number;
  #end: number;

  /** `end` is where the partition ends now. */
  constructor(parts: Parts, partition: number, end: number) {
    this.#parts = parts;
    this.#at = { topic: "decisions", partition };
    this.#recentFrom = end;
    this.#end = end;
  }

  /** The offset after the latest decision that has been heard of. */
  get end(): number {
    return this.#end;
  }

  async follow(signal: AbortSignal): Promise<void> {
    for await (const batch of this.#parts.log.read(this.#at, { from: this.#end, gatherMs: GATHER_MS, signal })) {
      this.#recent.push(await this.#stretchOf(batch));
      this.#end = batch.nextOffset;
      while (this.#recent.length > 1 && this.#end - this.#recentFrom > RECENT_OFFSETS_MAX)
        this.#recentFrom = this.#recent.shift()?.nextOffset ?? this.#end;
      this.#growth.emit("grew");
    }
  }

  /** Waits until there is something from that offset on. It rejects when the signal aborts. */
  async next(from: number, signal: AbortSignal, tenant?: string): Promise<Stretch> {
    signal.throwIfAborted();
    while (from >= this.#end) await once(this.#growth, "grew", { signal });
    if (from < this.#recentFrom) return this.#readOld(from, signal, tenant);
    const entries = this.#recent
      .slice(this.#recent.findLastIndex(({ nextOffset }) => nextOffset <= from) + 1)
      .flatMap((stretch) => stretch.entries)
      .filter((entry) => entry.offset >= from && (tenant === undefined || entry.tenant === tenant));
    return { entries, nextOffset: this.#end };
  }

  async #readOld(from: number, signal: AbortSignal, tenant: string | undefined): Promise<Stretch> {
    const until = Math.min(this.#recentFrom, from + OLD_OFFSETS_MAX);
    const key = tenant === undefined ? null : tenantKey(tenant);
    try {
      for await (const batch of this.#parts.log.read(this.#at, { from, until, signal })) {
        const records = batch.records.filter((record) => key === null || record.key === key);
        return await this.#stretchOf({ records, nextOffset: batch.nextOffset });
      }
      throw signal.reason;
    } catch (error) {
      if (!(error instanceof OffsetOutOfRange && from < error.bounds.start)) throw error;
      const { start } = error.bounds;
      this.#skip(
        start - from,
        { from, until: start, tenant },
        "some decisions left the log before a reader came to them",
      );
      return { entries: [], nextOffset: start };
    }
  }

  async #stretchOf({ records, nextOffset }: Batch): Promise<Stretch> {
    const entries: Entry[] = [];
    for (const [{ offset, value }, decision] of await this.#parts.codecs.decisions.decodeAll(
      records.filter(landedInPlace),
    )) {
      if (decision instanceof Undecodable) {
        this.#skip(1, { offset, reason: decision.reason }, "a decision cannot be read: run headgate audit verify");
      } else if (value && decision.tenant !== NO_TENANT) {
        const { tenant, sequence, previousHash } = decision;
        const hash = hashDecision(value);
        entries.push({ offset, tenant, sequence, hash, previousHash, events: eventsOf(decision, hash) });
      }
    }
    return { entries, nextOffset };
  }

  /** To stop there would keep all later decisions from every SIEM. */
  #skip(count: number, fields: object, message: string): void {
    this.#parts.metrics.skipped.inc(count);
    this.#parts.logger.error(fields, message);
  }
}
