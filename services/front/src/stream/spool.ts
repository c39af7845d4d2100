/** The spool: a queue on this front's disk for the events that record its degraded answers. */

import type { OutgoingRecord } from "@headgate/event-store";
import { type Appender, isOutOfRoom } from "@headgate/log";
import { tenantKey } from "@headgate/schemas";
import type { Logger } from "pino";
import { DiskFullRefusal } from "../refusal.ts";
import { readSpool, SpoolFile, type SpoolRow } from "./spool-file.ts";

const RETRY_MS = 1000;

/** Keeps on disk what must reach the log, until the log has it. What a crash leaves there is sent at the next start. */
export class Spool {
  readonly #path: string;
  readonly #appender: Appender;
  readonly #bytesMax: number;
  readonly #logger: Logger;
  readonly #eventsByKey = new Map<string, number>();
  /** Null until the disk has had room to open it. */
  #file: SpoolFile | null = null;
  #delivered: number[] = [];
  #removalTimer: NodeJS.Timeout | null = null;
  #isDiskFull = false;
  #isClosed = false;
  #bytes = 0;

  /** Throws `FileDamaged` if the file has lost anything. A full disk does not stop it. */
  constructor(path: string, bytesMax: number, appender: Appender, logger: Logger) {
    this.#path = path;
    this.#appender = appender;
    this.#bytesMax = bytesMax;
    this.#logger = logger;
    const rows = readSpool(path);
    this.#tryWriting(() => {});
    for (const row of rows) this.#send(row);
  }

  get bytes(): number {
    return this.#bytes;
  }

  /** How many of a tenant's events are still waiting. Each stands for one degraded answer. */
  eventsOf(tenant: string): number {
    return this.#eventsByKey.get(tenantKey(tenant)) ?? 0;
  }

  /**
   * Writes records to disk, and queues them for the log ahead of every later event. It gives false if they would pass
   * the spool's limit, and throws a refusal if the disk is full.
   */
  keep(postings: readonly OutgoingRecord[]): boolean {
    const bytes = postings.reduce((sum, { record }) => sum + (record.value?.length ?? 0), 0);
    if (this.#bytes + bytes > this.#bytesMax) return false;
    const records = postings.map(({ to, record }) => ({ ...to, ...record }));
    const isKept = this.#tryWriting((file) => {
      for (const row of file.insert(records)) this.#send(row);
    });
    if (!isKept) throw new DiskFullRefusal();
    return true;
  }

  close(): void {
    if (this.#delivered.length > 0) this.#removeDelivered();
    this.#isClosed = true;
    this.#file?.close();
  }

  #send({ id, topic, partition, key, value }: SpoolRow): void {
    const count = (step: 1 | -1): void => {
      this.#bytes += step * (value?.length ?? 0);
      if (topic === "tool-events") this.#eventsByKey.set(key, (this.#eventsByKey.get(key) ?? 0) + step);
    };
    count(1);
    this.#appender.append({ topic, partition }, { key, value }).then(
      () => {
        count(-1);
        this.#delivered.push(id);
        this.#removeAfter(0);
      },
      // The appender gives up only when it closes, and the row is then left for the next start.
      () => {},
    );
  }

  #removeAfter(ms: number): void {
    this.#removalTimer ??= setTimeout(() => {
      this.#removalTimer = null;
      if (!this.#isClosed && !this.#removeDelivered()) this.#removeAfter(RETRY_MS);
    }, ms).unref();
  }

  /**
   * Removes the rows that the log has. A failure does no harm: the next start sends them again, and the decider drops
   * repeats.
   */
  #removeDelivered(): boolean {
    try {
      return this.#tryWriting((file) => {
        file.remove(this.#delivered);
        this.#delivered = [];
      });
    } catch (err) {
      this.#logger.error({ err, file: this.#path }, "could not remove delivered records from the spool");
      return false;
    }
  }

  /** Writes to the file, opening it if need be. It gives false if the disk has no room. */
  #tryWriting(write: (file: SpoolFile) => void): boolean {
    try {
      this.#file ??= new SpoolFile(this.#path);
      write(this.#file);
    } catch (err) {
      if (!isOutOfRoom(err)) throw err;
      if (!this.#isDiskFull)
        this.#logger.error({ err, file: this.#path }, "the disk is full, so the spool takes nothing");
      this.#isDiskFull = true;
      return false;
    }
    if (this.#isDiskFull) this.#logger.warn({ file: this.#path }, "the spool's disk has room again");
    this.#isDiskFull = false;
    return true;
  }
}
