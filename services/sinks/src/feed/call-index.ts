/**
 * Finds which verdicts were superseded. If a verdict reaches its front too late, the front responds without it and
 * later logs a degraded answer for the same call. The audit must show only what the agent was told.
 */

import { eventsOf, type LateVerdict } from "@headgate/audit";
import { hashDecision } from "@headgate/event-store";
import { landedInPlace, OffsetOutOfRange, type Partition, type StoredRecord } from "@headgate/log";
import {
  type Decision,
  type Decoder,
  type EventId,
  formatEventId,
  type Selected,
  Undecodable,
} from "@headgate/schemas";
import type { ServiceContext } from "../service-context.ts";

const BLOCK_OFFSETS = 8192;
/** How far past a verdict to search for its degraded answer. docs/sinks.md states this figure and the next. */
export const LOOK_AHEAD_OFFSETS = 8 * BLOCK_OFFSETS;
/** How far before a degraded answer to search for its verdict. Most degraded answers have no verdict at all. */
const LOOK_BACK_BLOCKS = 128;
const BLOCKS_KEPT_MAX = 192;

/** The only fields of a decision that the index decodes. */
const FIELDS = { cause: true, outcome: { DegradedAnswerRecorded: { supersedes: true } } } as const;
type PartialDecision = Selected<Decision, typeof FIELDS>;
type PartialRecord = { readonly offset: number; readonly decision: PartialDecision };

/** A summary of a fixed range of offsets. Both maps are keyed by an event id's sender, and contain its call numbers. */
type Block = {
  readonly from: number;
  /** The summary is complete up to this offset. */
  until: number;
  readonly judged: Map<string, { lowest: number; highest: number }>;
  readonly superseded: Map<string, Set<number>>;
  loading: Promise<void> | null;
};

/** A superseded verdict, with its offset in `decisions`. */
export type SupersededVerdict = LateVerdict & { readonly offset: number };

/**
 * Pairs degraded answers with the verdicts that they supersede. It keeps a small summary of each block of a
 * partition's decisions. New decisions are added as they arrive, and an older block is read when it is first needed,
 * once for all readers and with only two fields decoded.
 */
export class CallIndex {
  readonly #context: Pick<ServiceContext, "log" | "codecs">;
  readonly #at: Partition;
  /** The cached blocks by their first offset, with the least recently used first. */
  readonly #blocks = new Map<number, Block>();
  #decoder: Decoder<PartialDecision> | undefined;
  /** Retention is known to have deleted everything before this offset. */
  #start = 0;

  constructor(context: Pick<ServiceContext, "log" | "codecs">, at: Partition) {
    this.#context = context;
    this.#at = at;
  }

  /** Adds all the decisions between two offsets. Adding a decision twice does no harm. */
  add(from: number, until: number, decisions: readonly PartialRecord[]): void {
    for (let first = blockStart(from); first < until; first += BLOCK_OFFSETS) {
      const block = this.#getBlock(first);
      if (block.until < from) continue;
      for (const { offset, decision } of decisions) if (blockStart(offset) === first) summarise(block, decision);
      block.until = Math.max(block.until, Math.min(until, first + BLOCK_OFFSETS));
    }
  }

  /** Returns a function that tests whether a call has a degraded answer. It covers at least the given offsets. */
  async supersededWithin(from: number, until: number, signal: AbortSignal): Promise<(call: EventId) => boolean> {
    const found: Block["superseded"][] = [];
    for (let first = blockStart(from); first < until; first += BLOCK_OFFSETS) {
      const { superseded } = await this.#getLoadedBlock(first, until, signal);
      if (superseded.size > 0) found.push(superseded);
    }
    return ({ sender, number }) => found.some((superseded) => superseded.get(sender)?.has(number));
  }

  /**
   * Finds the verdicts that these degraded answers supersede, keyed by the answer's offset. `answers` must be in log
   * order.
   */
  async verdictsSupersededBy(
    answers: readonly { readonly offset: number; readonly call: EventId }[],
    signal: AbortSignal,
  ): Promise<Map<number, SupersededVerdict>> {
    const verdicts = new Map<number, SupersededVerdict>();
    const until = answers.at(-1)?.offset ?? 0;
    let open = answers;
    for (let first = blockStart(until); open.length > 0 && first >= blockStart(this.#start); first -= BLOCK_OFFSETS) {
      const block = await this.#getLoadedBlock(first, until, signal);
      const candidates = new Map<string, number>();
      open = open.filter(({ offset, call }) => {
        // A sender numbers its calls in order, so the search ends at a block that has an earlier one.
        const range = block.judged.get(call.sender);
        if (!range || call.number < range.lowest) return blockStart(offset) - first < LOOK_BACK_BLOCKS * BLOCK_OFFSETS;
        if (call.number <= range.highest) candidates.set(formatEventId(call), offset);
        return false;
      });
      if (candidates.size > 0) await this.#collect(block, candidates, verdicts, signal);
    }
    return verdicts;
  }

  /** Finds the verdicts on some calls in a block. `answers` has the offset of each call's degraded answer. */
  async #collect(
    { from, until }: Block,
    answers: ReadonlyMap<string, number>,
    verdicts: Map<number, SupersededVerdict>,
    signal: AbortSignal,
  ): Promise<void> {
    for await (const batch of this.#read(from, until, signal)) {
      const wanted = batch.filter(({ decision: { cause } }) => cause && answers.has(formatEventId(cause)));
      for (const [{ offset, value }, decision] of await this.#context.codecs.decisions.decodeAll(wanted)) {
        if (decision instanceof Undecodable || decision.outcome.kind !== "CallJudged") continue;
        const answer = decision.cause ? answers.get(formatEventId(decision.cause)) : undefined;
        if (answer === undefined || value === null) continue;
        const [event] = eventsOf(decision, hashDecision(value));
        if (event) verdicts.set(answer, { offset, event, verdict: decision.outcome.verdict });
      }
    }
    signal.throwIfAborted();
  }

  #getBlock(from: number): Block {
    const block = this.#blocks.get(from) ?? {
      from,
      until: from,
      judged: new Map(),
      superseded: new Map(),
      loading: null,
    };
    this.#blocks.delete(from);
    this.#blocks.set(from, block);
    const [oldest = from] = this.#blocks.keys();
    if (this.#blocks.size > BLOCKS_KEPT_MAX) this.#blocks.delete(oldest);
    return block;
  }

  /** Returns the block that starts at `from`, once it is complete up to `until` or to its own end. */
  async #getLoadedBlock(from: number, until: number, signal: AbortSignal): Promise<Block> {
    const block = this.#getBlock(from);
    const end = Math.min(until, from + BLOCK_OFFSETS);
    while (block.until < end) {
      block.loading ??= this.#load(block, end, signal).finally(() => {
        block.loading = null;
      });
      await block.loading;
      signal.throwIfAborted();
    }
    return block;
  }

  /** Reads the missing part of a block. An abort is not an error here, so that another waiting reader can take over. */
  async #load(block: Block, until: number, signal: AbortSignal): Promise<void> {
    for await (const batch of this.#read(block.until, until, signal))
      for (const { decision } of batch) summarise(block, decision);
    if (!signal.aborted) block.until = Math.max(block.until, until);
  }

  /** Reads a range of decisions. It skips those that are unreadable or deleted, because the feed reports both. */
  async *#read(from: number, until: number, signal: AbortSignal): AsyncGenerator<(StoredRecord & PartialRecord)[]> {
    const { log, codecs } = this.#context;
    this.#decoder ??= codecs.decisions.select(FIELDS);
    for (let next = Math.max(from, this.#start); next < until && !signal.aborted; ) {
      try {
        for await (const { records, nextOffset } of log.read(this.#at, { from: next, until, signal })) {
          const decoded = await this.#decoder.decodeAll(records.filter(landedInPlace));
          yield decoded.flatMap(([record, decision]) =>
            decision instanceof Undecodable ? [] : { ...record, decision },
          );
          next = nextOffset;
        }
        return;
      } catch (error) {
        if (!(error instanceof OffsetOutOfRange && next < error.bounds.start)) throw error;
        next = error.bounds.start;
        this.#start = next;
      }
    }
  }
}

function blockStart(offset: number): number {
  return offset - (offset % BLOCK_OFFSETS);
}

function summarise({ judged, superseded }: Block, { cause, outcome }: PartialDecision): void {
  if (outcome.kind === "DegradedAnswerRecorded") {
    const { sender, number } = outcome.supersedes;
    superseded.set(sender, (superseded.get(sender) ?? new Set<number>()).add(number));
  } else if (outcome.kind === "CallJudged" && cause !== null) {
    const { sender, number } = cause;
    const { lowest = number, highest = number } = judged.get(sender) ?? {};
    judged.set(sender, { lowest: Math.min(lowest, number), highest: Math.max(highest, number) });
  }
}
