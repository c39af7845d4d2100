/** The embedded log: one SQLite file, written by one process, with one partition for each topic. */

import { setImmediate as nextTurn } from "node:timers/promises";
import { pause } from "@headgate/common/backoff";
import { TOPICS, type Topic, type TopicSpec, topics } from "@headgate/schemas";
import type { Database } from "better-sqlite3";
import type { Logger } from "pino";
import { checkAppend, checkPartition, logClosed } from "../checks.ts";
import type { Work } from "../claims.ts";
import {
  type Batch,
  type Bounds,
  type Log,
  type Membership,
  type NewRecord,
  OffsetOutOfRange,
  type PackedBatch,
  type Partition,
  type ReadOptions,
  type RecordFilter,
} from "../port.ts";
import { type CleaningStep, createCleaningStep } from "./cleaning.ts";
import { LogClock } from "./clock.ts";
import { openDatabase, withFileErrors } from "./database.ts";
import { EndFile } from "./end-file.ts";
import { DiskFull, FileDamaged, isOutOfRoom } from "./errors.ts";
import { closeOnError } from "./files.ts";
import { Groups } from "./groups.ts";
import { Reader } from "./reader.ts";
import { Syncer } from "./syncer.ts";
import { type InsertedBatch, Table } from "./table.ts";

const CLEANING_INTERVAL_MS = 30_000;
const CLEANING_STEP_PAUSE_MS = 5;

/** Where the log is, and whom to tell of damage. */
export type SqliteLogOptions = {
  readonly file: string;
  readonly logger: Logger;
  /** Called when a read finds damage in records that were too old to be checked at the start. */
  readonly onDamage?: (error: FileDamaged) => void;
};

type OpenTopic = {
  readonly table: Table;
  readonly clean: CleaningStep;
  readonly readers: Set<Reader>;
  /** The offset up to which the table is on disk. Readers are not shown later records. */
  syncedEnd: number;
};

type Append = {
  readonly to: OpenTopic;
  readonly records: readonly NewRecord[];
  readonly resolve: (offset: number) => void;
  readonly reject: (error: unknown) => void;
};

/** Opens or creates the log. It throws `FileDamaged` if the file no longer has what it acknowledged. */
export function openSqliteLog(options: SqliteLogOptions): Log {
  const database = openDatabase(options.file, options.logger);
  return closeOnError(database, () => withFileErrors(options.file, () => new SqliteLog(database, options)));
}

class SqliteLog implements Log {
  readonly #database: Database;
  readonly #logger: Logger;
  readonly #topics = new Map<Topic, OpenTopic>();
  readonly #groups: Groups;
  readonly #clock: LogClock;
  readonly #insertAll: (appends: readonly Append[]) => { append: Append; batch: InsertedBatch }[];
  readonly #syncer: Syncer;
  readonly #endFile: EndFile;
  readonly #onDamage: SqliteLogOptions["onDamage"];
  readonly #diskFullListeners = new Set<() => void>();
  #isDiskFull = false;
  readonly #queued: Append[] = [];
  #committing: Promise<void> | null = null;
  #cleaningTimer: NodeJS.Timeout;
  #closing: Promise<void> | null = null;

  constructor(database: Database, { logger, onDamage }: SqliteLogOptions) {
    this.#onDamage = onDamage;
    this.#database = database;
    this.#logger = logger;
    database.transaction(() => {
      for (const topic of TOPICS) {
        const table = new Table(database, topic);
        this.#topics.set(topic, {
          table,
          clean: createCleaningStep(database, topic),
          readers: new Set(),
          syncedEnd: table.bounds().end,
        });
      }
    })();
    this.#clock = new LogClock(database, logger);
    this.#syncer = new Syncer(database.name, logger);
    this.#endFile = new EndFile(database.name, this.#syncedEnds());
    this.#groups = new Groups(database, logger);
    this.#insertAll = database.transaction((appends: readonly Append[]) => {
      const nowMs = this.#clock.appendTimeMs();
      return appends.map((append) => ({ append, batch: append.to.table.insert(append.records, nowMs) }));
    });
    this.#cleaningTimer = this.#cleanAfter(CLEANING_INTERVAL_MS);
  }

  retentionMs(topic: Topic): number {
    const { kept }: TopicSpec = topics[topic];
    return kept === "compacted" ? Number.POSITIVE_INFINITY : kept.forMs;
  }

  partitionCount(): number {
    return 1;
  }

  append(to: Partition, records: readonly NewRecord[]): Promise<number> {
    return new Promise((resolve, reject) => {
      checkAppend(this, to, records);
      this.#queued.push({ to: this.#open(to), records, resolve, reject });
      this.#committing ??= this.#commitAll();
    });
  }

  async bounds(of: Partition): Promise<Bounds> {
    return boundsOf(this.#open(of));
  }

  read(at: Partition, options: ReadOptions): AsyncIterable<Batch> {
    const reader = new Reader(options.from, options.until === undefined);
    return this.#read(at, options, reader, (table, until) => reader.take() ?? table.select(reader.offset, until));
  }

  readPacked(at: Partition, options: ReadOptions, filter: RecordFilter): AsyncIterable<PackedBatch> {
    const reader = new Reader(options.from, false);
    return this.#read(at, options, reader, (table, until) => table.selectPacked(reader.offset, until, filter));
  }

  async *#read<B extends { readonly nextOffset: number }>(
    at: Partition,
    { until = Infinity, gatherMs = 0, signal }: ReadOptions,
    reader: Reader,
    nextBatch: (table: Table, until: number) => B,
  ): AsyncIterable<B> {
    if (signal.aborted) return;
    const topic = this.#open(at);
    const { table, readers } = topic;
    const release = (): void => {
      readers.delete(reader);
      reader.wakeup.wake();
    };
    readers.add(reader);
    signal.addEventListener("abort", release);
    try {
      while (reader.offset < until && !signal.aborted) {
        if (!this.#database.open) throw logClosed();
        const bounds = boundsOf(topic);
        if (reader.offset < bounds.start || reader.offset > bounds.end) {
          throw new OffsetOutOfRange(at, reader.offset, bounds);
        }
        if (reader.offset === bounds.end) {
          await reader.wakeup.wait();
          continue;
        }
        const stop = Math.min(until, bounds.end);
        const batch = nextBatch(table, stop);
        reader.offset = batch.nextOffset;
        yield batch;
        // SQLite's reads are synchronous, so a long catch-up would otherwise block the event loop.
        if (reader.offset < stop) await nextTurn();
        else if (gatherMs > 0 && reader.offset < until) await pause(gatherMs, signal);
      }
    } catch (error) {
      if (error instanceof FileDamaged) this.#onDamage?.(error);
      throw error;
    } finally {
      signal.removeEventListener("abort", release);
      release();
    }
  }

  async join(group: string, topic: Topic, work: Work): Promise<Membership> {
    if (this.#closing !== null) throw logClosed();
    return this.#groups.join(group, topic, work);
  }

  onDiskFull(listener: () => void, signal: AbortSignal): void {
    this.#diskFullListeners.add(listener);
    signal.addEventListener("abort", () => this.#diskFullListeners.delete(listener));
  }

  close(): Promise<void> {
    this.#closing ??= this.#groups.leaveAll().then(async () => {
      clearTimeout(this.#cleaningTimer);
      while (this.#committing) await this.#committing;
      this.#syncer.close();
      this.#endFile.close();
      this.#database.close();
      for (const topic of this.#topics.values()) wakeReaders(topic);
    });
    return this.#closing;
  }

  #open(at: Partition): OpenTopic {
    if (!this.#database.open) throw logClosed();
    checkPartition(this, at);
    const topic = this.#topics.get(at.topic);
    if (topic === undefined) throw new RangeError(`there is no topic ${at.topic}`);
    return topic;
  }

  /**
   * Group commit: the appends that are queued in one turn of the event loop, or during the previous sync, share one
   * transaction and one sync.
   */
  async #commitAll(): Promise<void> {
    do {
      await nextTurn();
      await this.#commit(this.#queued.splice(0));
    } while (this.#queued.length > 0);
    this.#committing = null;
  }

  async #commit(appends: readonly Append[]): Promise<void> {
    try {
      this.#syncer.throwIfFailed();
      const inserted = this.#insertAll(appends);
      await this.#syncer.sync();
      for (const { append, batch } of inserted) append.to.syncedEnd = batch.offset + batch.records.length;
      this.#endFile.write(this.#syncedEnds());
      if (this.#isDiskFull) this.#logger.warn({ file: this.#database.name }, "the disk has room again");
      this.#isDiskFull = false;
      for (const { append, batch } of inserted) {
        append.resolve(batch.offset);
        for (const reader of append.to.readers) reader.offer(batch);
        wakeReaders(append.to);
      }
    } catch (cause) {
      const error = isOutOfRoom(cause) ? this.#reportDiskFull(cause) : cause;
      for (const append of appends) append.reject(error);
    }
  }

  #syncedEnds(): Record<string, number> {
    const ends: Record<string, number> = {};
    for (const [topic, { syncedEnd }] of this.#topics) ends[topic] = syncedEnd;
    return ends;
  }

  #reportDiskFull(cause: unknown): DiskFull {
    const error = new DiskFull(this.#database.name, cause);
    if (!this.#isDiskFull)
      this.#logger.error({ err: error }, "the disk is full, so requests get 503 until it has room");
    this.#isDiskFull = true;
    for (const listener of this.#diskFullListeners) listener();
    return error;
  }

  #cleanAfter(ms: number): NodeJS.Timeout {
    return setTimeout(() => {
      this.#cleaningTimer = this.#cleanAfter(this.#cleanOneStep() ? CLEANING_STEP_PAUSE_MS : CLEANING_INTERVAL_MS);
    }, ms).unref();
  }

  #cleanOneStep(): boolean {
    try {
      return [...this.#topics.values()].some(({ clean, readers }) =>
        clean(
          this.#clock.cleaningTimeMs(),
          Math.min(Number.MAX_SAFE_INTEGER, ...[...readers].map((reader) => reader.offset)),
        ),
      );
    } catch (err) {
      this.#logger.error({ err }, "could not clean the log");
      return false;
    }
  }
}

function boundsOf({ table, syncedEnd }: OpenTopic): Bounds {
  return { start: table.bounds().start, end: syncedEnd };
}

function wakeReaders({ readers }: OpenTopic): void {
  for (const reader of readers) reader.wakeup.wake();
}
