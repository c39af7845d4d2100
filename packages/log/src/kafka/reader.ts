/** Reads one Kafka partition from an exact offset, without a group, and fetches ahead while the caller works. */

import { nextTick } from "node:process";
import { pause } from "@headgate/common/backoff";
import type { Logger } from "pino";
import { nameOf } from "../checks.ts";
import { type Batch, OffsetOutOfRange, type Partition, type ReadOptions, type StoredRecord } from "../port.ts";
import { Wakeup } from "../wakeup.ts";
import type { Cluster, KafkaPartition } from "./cluster.ts";
import { fetchFrom, listBounds } from "./fetch.ts";
import { codeOf, ErrorCode } from "./protocol.ts";
import { decodeRecordSet, UnreadableBatch } from "./record-set.ts";
import { retry } from "./retry.ts";
import type { Route } from "./route.ts";

const READ_AHEAD_BYTES_MAX = 1024 * 1024;
/**
 * A fetch of this many bytes or more means that the reader has not caught up, so it does not wait for records to
 * gather.
 */
const GATHERED_BYTES_MAX = 512 * 1024;

/** Bytes may be damaged on the way, so a bad batch is fetched again before the reader gives up. */
const UNREADABLE_TRIES_MAX = 3;

export type PartitionSource = {
  readonly cluster: Cluster;
  readonly at: Partition;
  readonly inKafka: KafkaPartition;
  readonly logger: Logger;
};

/** Reads a partition. Everything that was fetched while the caller worked is delivered as one batch. */
export async function* readPartition(source: PartitionSource, options: ReadOptions): AsyncIterable<Batch> {
  const { from, until = Infinity, gatherMs = 0, signal } = options;
  const ahead = new ReadAhead(source, from, until, gatherMs);
  signal.addEventListener("abort", ahead.stop);
  source.cluster.closed.addEventListener("abort", ahead.stop);
  try {
    for (let offset = from; offset < until; ) {
      const batch = await ahead.take(offset);
      // Yield once, so that the next fetch is written to the socket before the caller's work occupies the thread.
      await new Promise((resolve) => nextTick(resolve));
      if (signal.aborted) return;
      source.cluster.closed.throwIfAborted();
      offset = batch.nextOffset;
      yield batch;
    }
  } finally {
    signal.removeEventListener("abort", ahead.stop);
    source.cluster.closed.removeEventListener("abort", ahead.stop);
    ahead.stop();
  }
}

class ReadAhead {
  readonly #source: PartitionSource;
  readonly #leader: Route;
  readonly #stopping = new AbortController();
  readonly #filled = new Wakeup();
  readonly #emptied = new Wakeup();
  #records: StoredRecord[] = [];
  #bytes = 0;
  #nextOffset: number;
  #failure: { readonly error: unknown } | null = null;

  constructor(source: PartitionSource, from: number, until: number, gatherMs: number) {
    this.#source = source;
    this.#leader = source.cluster.leaderRoute(source.inKafka);
    this.#nextOffset = from;
    this.#fill(until, gatherMs).catch((error: unknown) => {
      this.#failure = { error };
      this.#filled.wake();
    });
  }

  /**
   * Waits until there is something past `offset`, or the reader is stopped. A failure is thrown only after the records
   * before it were delivered.
   */
  async take(offset: number): Promise<Batch> {
    while (this.#nextOffset === offset && !this.#stopping.signal.aborted) {
      if (this.#failure !== null) throw this.#failure.error;
      await this.#filled.wait();
    }
    const batch = { records: this.#records, nextOffset: this.#nextOffset };
    this.#records = [];
    this.#bytes = 0;
    this.#emptied.wake();
    return batch;
  }

  readonly stop = (): void => {
    this.#stopping.abort();
    this.#leader.close();
    this.#filled.wake();
    this.#emptied.wake();
  };

  async #fill(until: number, gatherMs: number): Promise<void> {
    if (this.#nextOffset < 0) await this.#retryThroughOutage(() => this.#checkBounds());
    while (this.#nextOffset < until) {
      if (this.#bytes >= READ_AHEAD_BYTES_MAX) await this.#emptied.wait();
      const { batch, bytes } = await this.#retryThroughOutage(() => this.#fetch());
      for (const record of batch.records) if (record.offset < until) this.#records.push(record);
      this.#bytes += bytes;
      this.#nextOffset = Math.min(batch.nextOffset, until);
      this.#filled.wake();
      if (gatherMs > 0 && bytes < GATHERED_BYTES_MAX) await pause(gatherMs, this.#stopping.signal);
    }
  }

  async #fetch(): Promise<{ batch: Batch; bytes: number }> {
    try {
      const recordSet = await fetchFrom(this.#leader, this.#source.inKafka, this.#nextOffset);
      return { batch: decodeRecordSet(recordSet, this.#nextOffset), bytes: recordSet.bytes.length };
    } catch (error) {
      if (codeOf(error) === ErrorCode.offsetOutOfRange) await this.#checkBounds();
      throw error;
    }
  }

  async #checkBounds(): Promise<void> {
    const bounds = await listBounds(this.#leader, this.#source.inKafka);
    if (this.#nextOffset < bounds.start || this.#nextOffset > bounds.end) {
      throw new OffsetOutOfRange(this.#source.at, this.#nextOffset, bounds);
    }
  }

  /** Retries a request for as long as an outage lasts, and logs when the outage begins and ends. */
  async #retryThroughOutage<T>(attempt: () => Promise<T>): Promise<T> {
    const { at, logger } = this.#source;
    let failures = 0;
    let unreadable = 0;
    const shouldRetry = (err: unknown): boolean => {
      if (err instanceof OffsetOutOfRange) return false;
      if (failures++ === 0) logger.warn({ err, ...at }, "cannot read a partition, and will keep trying");
      return !(err instanceof UnreadableBatch) || ++unreadable < UNREADABLE_TRIES_MAX;
    };
    try {
      const result = await retry({ forMs: Infinity, signal: this.#stopping.signal, shouldRetry }, attempt);
      if (failures > 0) logger.info(at, "reading a partition again");
      return result;
    } catch (cause) {
      if (!(cause instanceof UnreadableBatch)) throw cause;
      throw new Error(`cannot read ${nameOf(at)} at offset ${this.#nextOffset}: ${cause.message}`, { cause });
    }
  }
}
