import { EventEmitter, once } from "node:events";
import { type AuditEvent, eventsOf } from "@headgate/audit";
import { hashDecision, NO_TENANT } from "@headgate/event-store";
import { type Batch, landedInPlace, OffsetOutOfRange, type Partition, pause } from "@headgate/log";
import { type Decision, type EventId, tenantKey, Undecodable } from "@headgate/schemas";
import { CallIndex, LOOK_AHEAD_OFFSETS, type SupersededVerdict } from "./call-index.ts";
import type { Service } from "./parts.ts";
import { UnsettledVerdicts } from "./unsettled-verdicts.ts";

const RECENT_OFFSETS_MAX = 8192;
/** About what one fetch brings. A longer read would fetch ahead, for nothing. */
const OLD_OFFSETS_MAX = 2048;
const GATHER_MS = 25;
const SETTLE_CHECK_MS = 50;

/** One decision, and what it means to the audit. */
export type Entry = {
  readonly offset: number;
  readonly tenant: string;
  readonly sequence: number;
  readonly hash: Buffer;
  readonly previousHash: Buffer;
  readonly events: readonly AuditEvent[];
  /** For a verdict, the id of its call. */
  readonly judged: EventId | null;
  /** For a degraded answer, the id of its call, and the decision from which its events can be made again. */
  readonly degraded: { readonly call: EventId; readonly decision: Decision } | null;
  /** For a degraded answer that has been linked to a verdict on the same call, that verdict. */
  readonly supersedes?: SupersededVerdict;
};

type Decoded = { readonly offset: number; readonly value: Buffer; readonly decision: Decision };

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
  readonly #calls: CallIndex;
  readonly #unsettled: UnsettledVerdicts;
  #recentFrom: number;
  #end: number;

  /** `end` is where the partition ends now. */
  constructor(parts: Parts, partition: number, end: number) {
    this.#parts = parts;
    this.#at = { topic: "decisions", partition };
    this.#calls = new CallIndex(parts, this.#at);
    this.#unsettled = new UnsettledVerdicts(end);
    this.#recentFrom = end;
    this.#end = end;
  }

  /** The offset after the latest decision that has been heard of. */
  get end(): number {
    return this.#end;
  }

  /** The offset of the first verdict that was heard late and may soon be superseded. Infinity if there is none. */
  get unsettledFrom(): number {
    return this.#unsettled.firstOffset;
  }

  async follow(signal: AbortSignal): Promise<void> {
    for await (const batch of this.#parts.log.read(this.#at, { from: this.#end, gatherMs: GATHER_MS, signal })) {
      const decoded = await this.#decode(batch.records);
      this.#calls.add(this.#end, batch.nextOffset, decoded);
      for (const { offset, decision } of decoded) this.#unsettled.hear(offset, decision);
      this.#recent.push({ entries: decoded.map(entryOf), nextOffset: batch.nextOffset });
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

  /** As `next`, with each degraded answer linked to the verdict that it supersedes. It is for a reader that can replace. */
  async nextLinked(from: number, signal: AbortSignal, tenant?: string): Promise<Stretch> {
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
   * As `nextLinked`, without the events of superseded verdicts. It is for a reader that cannot take an event back. The
   * stretch ends before a verdict that is still unsettled, and it waits if that is the first entry.
   */
  async nextSettled(from: number, signal: AbortSignal, tenant?: string): Promise<Stretch> {
    const { entries, nextOffset } = await this.nextLinked(from, signal, tenant);
    const isUnsettled = ({ offset, judged }: Entry): boolean =>
      judged !== null && this.#end < offset + LOOK_AHEAD_OFFSETS && this.#unsettled.has(offset);
    while (entries[0] && isUnsettled(entries[0])) {
      await pause(SETTLE_CHECK_MS, signal);
      signal.throwIfAborted();
    }
    const held = entries.find(isUnsettled);
    const settled = held ? entries.slice(0, entries.indexOf(held)) : entries;
    const stretch = { entries: settled, nextOffset: held?.offset ?? nextOffset };
    if (!settled.some(({ judged }) => judged)) return stretch;
    const until = Math.min(this.#end, stretch.nextOffset + LOOK_AHEAD_OFFSETS);
    const isSuperseded = await this.#calls.supersededWithin(from, until, signal);
    // A verdict's own event is the first. Those of a request that it opened or an approval that it spent stay.
    const withoutSuperseded = (entry: Entry): Entry =>
      entry.judged && isSuperseded(entry.judged) ? { ...entry, events: entry.events.slice(1) } : entry;
    return { ...stretch, entries: settled.map(withoutSuperseded) };
  }

  async #readOld(from: number, signal: AbortSignal, tenant: string | undefined): Promise<Stretch> {
    const until = Math.min(this.#recentFrom, from + OLD_OFFSETS_MAX);
    const key = tenant === undefined ? null : tenantKey(tenant);
    try {
      for await (const batch of this.#parts.log.read(this.#at, { from, until, signal })) {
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
    for (const [{ offset, value }, decision] of await this.#parts.codecs.decisions.decodeAll(
      records.filter(landedInPlace),
    )) {
      if (decision instanceof Undecodable) {
        this.#skip(1, { offset, reason: decision.reason }, "a decision cannot be read: run headgate audit verify");
      } else if (value && decision.tenant !== NO_TENANT) {
        decoded.push({ offset, value, decision });
      }
    }
    return decoded;
  }

  /** To stop there would keep all later decisions from every SIEM. */
  #skip(count: number, fields: object, message: string): void {
    this.#parts.metrics.skipped.inc(count);
    this.#parts.logger.error(fields, message);
  }
}

function entryOf({ offset, value, decision }: Decoded): Entry {
  const { tenant, sequence, previousHash, cause, outcome } = decision;
  const hash = hashDecision(value);
  const judged = outcome.kind === "CallJudged" ? cause : null;
  const degraded = outcome.kind === "DegradedAnswerRecorded" ? { call: outcome.supersedes, decision } : null;
  return { offset, tenant, sequence, hash, previousHash, events: eventsOf(decision, hash), judged, degraded };
}
