/** The contract of the ordered log, which the Kafka log and the SQLite log both implement. */

import type { Topic } from "@headgate/schemas";

/** The most bytes that one append may carry, keys and headers included. */
export const APPEND_BYTES_MAX = 16 * 1024 * 1024;

/** How long a tombstone is kept. A reader that saw the records that it removes must have time to see it too. */
export const TOMBSTONE_KEPT_MS = 86_400_000;

/** One partition of one topic. */
export type Partition = { readonly topic: Topic; readonly partition: number };

/** A record to append. */
export type NewRecord = {
  readonly key: string;
  /** A null value is a tombstone: on a compacted topic it removes the key's earlier records. */
  readonly value: Buffer | null;
  readonly headers?: Readonly<Record<string, string>>;
};

/** A record as it is read from the log. */
export type StoredRecord = Required<NewRecord> & {
  readonly offset: number;
  /** When the record was appended, by the log's clock and not the sender's. */
  readonly appendedAtMs: number;
};

/** The records that one step of a read delivers, and the offset at which the read goes on. */
export type Batch = {
  /** The records, in offset order. There are none if the offsets before `nextOffset` had nothing to deliver. */
  readonly records: readonly StoredRecord[];
  readonly nextOffset: number;
};

/** Selects the records with one key. If the partition is fenced, it selects only those that landed in place. */
export type RecordFilter = { readonly key: string; readonly isFenced: boolean };

/**
 * A batch whose values are joined in one buffer. The buffer shares its memory with nothing else, so it can be
 * transferred to another thread.
 */
export type PackedBatch = {
  readonly offsets: Float64Array;
  /** Where each value ends in `bytes`. A tombstone's value is empty. */
  readonly ends: Uint32Array;
  readonly bytes: Uint8Array<ArrayBuffer>;
  readonly nextOffset: number;
};

/**
 * The extent of a partition. `start` is the oldest offset still kept, and `end` is the offset after the last
 * acknowledged record.
 */
export type Bounds = { readonly start: number; readonly end: number };

/** Where a read starts and stops. */
export type ReadOptions = {
  readonly from: number;
  /** Stop before this offset. Without it the reader follows the partition. */
  readonly until?: number;
  /**
   * How long a reader that has caught up lets records gather before it reads again. It saves a read for each append,
   * where the reader can afford the delay.
   */
  readonly gatherMs?: number | undefined;
  /** Ends the iteration at once, without an error. */
  readonly signal: AbortSignal;
};

/**
 * A group member's assignment of one partition. It says who should do the work, but only the fence (see `appendAt`)
 * decides who may write.
 */
export type Claim = {
  readonly partition: number;
  /** Aborted when the partition is taken away, or the member leaves. */
  readonly signal: AbortSignal;
  /** The group's stored offset, or null if it has none. */
  committed(): Promise<number | null>;
  /**
   * Records progress. It is stored on a timer and on leaving, so the partition's next owner may see some records again.
   */
  commit(nextOffset: number): void;
};

/** A process's place in a consumer group. */
export type Membership = {
  /** Aborts every claim, waits for their work to end, and leaves the group. */
  leave(): Promise<void>;
};

/** Thrown by `read` when `from` is outside what the partition keeps. */
export class OffsetOutOfRange extends Error {
  readonly bounds: Bounds;

  constructor(at: Partition, offset: number, bounds: Bounds) {
    super(`${at.topic}[${at.partition}] holds offsets ${bounds.start} to ${bounds.end}, and not ${offset}`);
    this.bounds = bounds;
  }
}

/** The part of a log that reads and appends. It cannot join groups or close the log. */
export type LogAccess = Pick<Log, "partitionCount" | "append" | "bounds" | "read" | "onDiskFull">;

/** An ordered, durable log of topics, each with one or more partitions. */
export interface Log {
  partitionCount(topic: Topic): number;

  /**
   * Appends the records at consecutive offsets, all or none, and gives the first one's offset once they are durable. It
   * tries once, and gives up within seconds. After a rejection the records may have been written, or may yet be.
   */
  append(to: Partition, records: readonly NewRecord[]): Promise<number>;

  /**
   * Gives a partition's bounds, which cover every append that was acknowledged before this call began. It rejects
   * within seconds if the log is down.
   */
  bounds(of: Partition): Promise<Bounds>;

  /** Reads without joining a group, and waits out outages. */
  read(from: Partition, options: ReadOptions): AsyncIterable<Batch>;

  /**
   * Like `read`, but gives only the values, joined in one buffer. It is for reads so large that making an object for
   * each record would cost more than reading it.
   */
  readPacked(from: Partition, options: ReadOptions, filter: RecordFilter): AsyncIterable<PackedBatch>;

  /**
   * Shares a topic's partitions among a group's members, and runs `work` for each one that is assigned to this member.
   * A partition that is kept through a rebalance keeps its claim. Work that rejects is logged and started again after a
   * pause.
   */
  join(group: string, topic: Topic, work: (claim: Claim) => Promise<void>): Promise<Membership>;

  /**
   * Calls the listener, until the signal aborts, each time that any append in this process fails because the disk is
   * full. Only the embedded log has it: a broker's full disk looks like any other outage.
   */
  onDiskFull?(listener: () => void, signal: AbortSignal): void;

  /** How long the topic was set to keep each record when the log was opened. On Kafka an operator may change it. */
  retentionMs(topic: Topic): number;

  close(): Promise<void>;
}

/** The part of a log that `doctor` and `repair` need, to read it without serving it. */
export type LogReader = Pick<Log, "partitionCount" | "bounds"> & {
  read(from: Partition, span: ReadOptions & { readonly until: number }): AsyncIterable<Batch>;
};
