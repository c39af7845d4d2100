/**
 * The feed reads a partition's decisions and turns them into audit events. Its readers are the sinks, the SIEM topics,
 * the audit index and the signer.
 */

import { EventEmitter, once } from "node:events";
import { type AuditEvent, eventsOf } from "@headgate/audit";
import { pause } from "@headgate/common/backoff";
import { hashDecision, NO_TENANT } from "@headgate/event-store";
import { type Batch, landedInPlace, OffsetOutOfRange, type Partition } from "@headgate/log";
import { type Decision, type EventId, tenantKey, Undecodable } from "@headgate/schemas";
import type { ServiceContext } from "../service-context.ts";
import { CallIndex, LOOK_AHEAD_OFFSETS, type SupersededVerdict } from "./call-index.ts";
import { UnsettledVerdicts } from "./unsettled-verdicts.ts";

/** How many of the latest offsets are cached in decoded form. */
const RECENT_OFFSETS_MAX = 8192;
/**
 * The most offsets in one read of older decisions. It is about one fetch, as a longer read would prefetch for nothing.
 */
const OLD_OFFSETS_MAX = 2048;
const GATHER_MS = 25;
const SETTLE_CHECK_MS = 50;

/** One decision, with its audit events. */
export type FeedEntry = {
  readonly offset: number;
  readonly tenant: string;
  readonly sequence: number;
  readonly hash: Buffer;
  readonly previousHash: Buffer;
  readonly events: readonly AuditEvent[];
  /** For a verdict, the id of its call. */
  readonly judged: EventId | null;
  /** For a degraded answer, the id of its call, and the decision from which its events can be rebuilt. */
  readonly degraded: { readonly call: EventId; readonly decision: Decision } | null;
  /** For a degraded answer that has been linked to a verdict on the same call, that verdict. */
  readonly supersedes?: SupersededVerdict;
};

type Decoded = { readonly offset: number; readonly value: Buffer; readonly decision: Decision };

/** Consecutive entries, and the offset to ask for next. */
export type FeedBatch = { readonly entries: readonly FeedEntry[]; readonly nextOffset: number };

type Context = Pick<ServiceContext, "log" | "codecs" | "logger" | "metrics">;

/**
 * Serves many readers, each at its own pace. The latest decisions are decoded once for all of them. A reader that is
 * further behind gets its own batch from the log each time it asks, so a stuck reader keeps no connection open.
 */
export class Feed {
  readonly #context: Context;
  readonly #at: Partition;
  readonly #growth = new EventEmitter().setMaxListeners(0);
  readonly #recent: FeedBatch[] = [];
  readonly #calls: CallIndex;
  readonly #unsettled: UnsettledVerdicts;
  #recentFrom: number;
  #end: number;

  /** `end` is the current end offset of the partition. */
  constructor(context: Context, partition: number, end: number) {
    this.#context = context;
    this.#at = { topic: "decisions", partition };
    this.#calls = new CallIndex(context, this.#at);
    this.#unsettled = new UnsettledVerdicts(end);
    this.#recentFrom = end;
    this.#end = end;
  }

  /** The offset after the latest decision that the feed has received. */
  get end(): number {
    return this.#end;
  }

  /** The offset of the first verdict that arrived late and may soon be superseded, or Infinity if there is none. */
  get unsettledFrom(): number {
    return this.#unsettled.firstOffset;
  }

  /** Reads new decisions until the signal aborts. */
  async follow(signal: AbortSignal): Promise<void> {
    for await (const batch of this.#context.log.read(this.#at, { from: this.#end, gatherMs: GATHER_MS, signal })) {
      const decoded = await this.#decode(batch.records);
      this.#calls.add(this.#end, batch.nextOffset, decoded);
      for (const { offset, decision } of decoded) this.#unsettled.observe(offset, decision);
      this.#recent.push({ entries: decoded.map(entryOf), nextOffset: batch.nextOffset });
      this.#end = batch.nextOffset;
      while (this.#recent.length > 1 && this.#end - this.#recentFrom > RECENT_OFFSETS_MAX)
        this.#recentFrom = this.#recent.shift()?.nextOffset ?? this.#end;
      this.#growth.emit("grew");
    }
  }

  /** Returns the entries from an offset on, waiting until there are some. It rejects when the signal aborts. */
  async next(from: number, signal: AbortSignal, tenant?: string): Promise<FeedBatch> {
    signal.throwIfAborted();
    while (from >= this.#end) await once(this.#growth, "grew", { signal });
    if (from < this.#recentFrom) return this.#readOld(from, signal, tenant);
    const entries = this.#recent
      .slice(this.#recent.findLastIndex(({ nextOffset }) => nextOffset <= from) + 1)
      .flatMap((batch) => batch.entries)
      .filter((entry) => entry.offset >= from && (tenant === undefined || entry.tenant === tenant));
    return { entries, nextOffset: this.#end };
  }

  /**
   * Like `next`, but links each degraded answer to the verdict that it supersedes. It is for a reader that can replace
   * an event.
   */
  async nextLinked(from: number, signal: AbortSignal, tenant?: string): Promise<FeedBatch> {
    const { entries, nextOffset } = await this.next(from, signal, tenant);
    const answers = entries.flatMap(({ offset, degraded }) => (degraded ? [{ offset, call: degraded.call }] : []));
    if (answers.length === 0) return { entries, nextOffset };
    const verdicts = await this.#calls.verdictsSupersededBy(answers, signal);
    const linked = entries.map((entry) => {
      const late = verdicts.get(entry.offset);
      if (!late || !entry.degraded) return entry;
      return { ...entry, events: eventsOf(entry.degraded.decision, entry.hash, late), supersedes: late };
    });
    return { entries: linked, nextOffset };
  }

  /**
   * Like `nextLinked`, but leaves out the events of superseded verdicts. It is for a reader that cannot retract an
   * event. The batch ends before a verdict that is still unsettled, and the call waits if that is the first entry.
   */
  async nextSettled(from: number, signal: AbortSignal, tenant?: string): Promise<FeedBatch> {
    const { entries, nextOffset } = await this.nextLinked(from, signal, tenant);
    const isUnsettled = ({ offset, judged }: FeedEntry): boolean =>
      judged !== null && this.#end < offset + LOOK_AHEAD_OFFSETS && this.#unsettled.has(offset);
    while (entries[0] && isUnsettled(entries[0])) {
      await pause(SETTLE_CHECK_MS, signal);
      signal.throwIfAborted();
    }
    const firstUnsettled = entries.find(isUnsettled);
    const settled = firstUnsettled ? entries.slice(0, entries.indexOf(firstUnsettled)) : entries;
    const batch = { entries: settled, nextOffset: firstUnsettled?.offset ?? nextOffset };
    if (!settled.some(({ judged }) => judged)) return batch;
    const until = Math.min(this.#end, batch.nextOffset + LOOK_AHEAD_OFFSETS);
    const isSuperseded = await this.#calls.supersededWithin(from, until, signal);
    // The verdict's own event is the first. The events of a request that it opened or an approval that it spent are
    // kept.
    const withoutSuperseded = (entry: FeedEntry): FeedEntry =>
      entry.judged && isSuperseded(entry.judged) ? { ...entry, events: entry.events.slice(1) } : entry;
    return { ...batch, entries: settled.map(withoutSuperseded) };
  }

  async #readOld(from: number, signal: AbortSignal, tenant: string | undefined): Promise<FeedBatch> {
    const until = Math.min(this.#recentFrom, from + OLD_OFFSETS_MAX);
    const key = tenant === undefined ? null : tenantKey(tenant);
    try {
      for await (const batch of this.#context.log.read(this.#at, { from, until, signal })) {
        const records = batch.records.filter((record) => key === null || record.key === key);
        return { entries: (await this.#decode(records)).map(entryOf), nextOffset: batch.nextOffset };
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

  async #decode(records: Batch["records"]): Promise<Decoded[]> {
    const decoded: Decoded[] = [];
    const results = await this.#context.codecs.decisions.decodeAll(records.filter(landedInPlace));
    for (const [{ offset, value }, decision] of results) {
      if (decision instanceof Undecodable) {
        this.#skip(1, { offset, reason: decision.reason }, "a decision cannot be read: run headgate audit verify");
      } else if (value && decision.tenant !== NO_TENANT) {
        decoded.push({ offset, value, decision });
      }
    }
    return decoded;
  }

  /** Counts and logs decisions that cannot be read. Stopping at them would keep all later decisions from every SIEM. */
  #skip(count: number, fields: object, message: string): void {
    this.#context.metrics.skipped.inc(count);
    this.#context.logger.error(fields, message);
  }
}

function entryOf({ offset, value, decision }: Decoded): FeedEntry {
  const { tenant, sequence, previousHash, cause, outcome } = decision;
  const hash = hashDecision(value);
  const judged = outcome.kind === "CallJudged" ? cause : null;
  const degraded = outcome.kind === "DegradedAnswerRecorded" ? { call: outcome.supersedes, decision } : null;
  return { offset, tenant, sequence, hash, previousHash, events: eventsOf(decision, hash), judged, degraded };
}
