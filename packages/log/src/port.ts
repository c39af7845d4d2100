import type { Topic } from "@headgate/schemas";

/** The most that one append may carry, keys and headers included. */
export const APPEND_BYTES_MAX = 16 * 1024 * 1024;

export type Partition = { readonly topic: Topic; readonly partition: number };

export type NewRecord = {
  readonly key: string;
  /** null is a tombstone: on a compacted topic it removes the key's earlier records. */
  readonly value: Buffer | null;
  readonly headers?: Readonly<Record<string, string>>;
};

export type StoredRecord = Required<NewRecord> & {
  readonly offset: number;
  /** The log's own clock, not the sender's. */
  readonly appendedAtMs: number;
};

export type Batch = {
  /** In offset order. Empty when the offsets before `nextOffset` held nothing to deliver. */
  readonly records: readonly StoredRecord[];
  readonly nextOffset: number;
};

/** Which records count: those with this key, and if the partition is fenced, only those that landed in place. */
export type Sieve = { readonly key: string; readonly isFenced: boolean };

/** A batch's values, end to end in one buffer. That has its memory to itself, so a thread can be handed it. */
export type PackedBatch = {
  readonly offsets: Float64Array;
  /** Where each value ends in `bytes`. A tombstone's is empty. */
  readonly ends: Uint32Array;
  readonly bytes: Uint8Array<ArrayBuffer>;
  readonly nextOffset: number;
};

/** `start` is the oldest offset still kept, and `end` the offset after the last acknowledged record. */
export type Bounds = { readonly start: number; readonly end: number };

export type ReadOptions = {
  readonly from: number;
  /** Stop before this offset. Without it the reader follows the partition. */
  readonly until?: number;
  /** For a follower that can wait: once it has caught up, records gather for this long, and not each append costs a read. */
  readonly gatherMs?: number | undefined;
  /** Ends the iteration at once, without an error. */
  readonly signal: AbortSignal;
};

/** One member's hold on one partition. It says who should work; only the fence says who may write. */
export type Claim = {
  readonly partition: number;
  /** Aborted when the partition is taken away, or the member leaves. */
  readonly signal: AbortSignal;
  /** The group's stored offset, or null if it has none. */
  committed(): Promise<number | null>;
  /** Notes progress. It is stored on a timer and on leaving, so a successor may see some records again. */
  commit(nextOffset: number): void;
};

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

/** What reading and writing take, with no say in groups or in closing. */
export type LogAccess = Pick<Log, "partitionCount" | "append" | "bounds" | "read" | "onDiskFull">;

export interface Log {
  partitionCount(topic: Topic): number;

  /**
   * Appends the records side by side, all or none, and gives the first one's offset once they are durable. It tries
   * once, and gives up within seconds: after a rejection the records may have landed, or may yet land.
   */
  append(to: Partition, records: readonly NewRecord[]): Promise<number>;

  /** Covers every append that was acknowledged before this call began. Rejects within seconds if the log is down. */
  bounds(of: Partition): Promise<Bounds>;

  /** Reads without joining a group, and waits out outages. */
  read(from: Partition, options: ReadOptions): AsyncIterable<Batch>;

  /** As `read`, for one who wants only values, and so many that an object for each would cost more than reading it. */
  readPacked(from: Partition, options: ReadOptions, sieve: Sieve): AsyncIterable<PackedBatch>;

  /**
   * Shares a topic's partitions among a group's members, and runs `work` for each one that this member holds. A
   * partition kept through a rebalance keeps its claim. Work that rejects is logged and started again after a pause.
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
