/**
 * Stores each reader's cursor and dead letters in the `deliveries` topic, so that the partition's next owner resumes
 * from there.
 */

import { pause } from "@headgate/common/backoff";
import type { NewRecord, Partition } from "@headgate/log";
import { type Delivery, Undecodable } from "@headgate/schemas";
import type { ServiceContext } from "../service-context.ts";

const SAVE_INTERVAL_MS = 1000;

/** An event that a receiver rejected, with the reason. */
export type DeadLetter = Extract<Delivery["state"], { kind: "SinkDeadLetter" }>;

type Context = Pick<ServiceContext, "log" | "codecs" | "appender" | "logger">;

/**
 * The progress of all the readers of one partition. It needs no fencing: a former owner may write an old cursor, but
 * never one past what was delivered.
 */
export class Progress {
  readonly #context: Context;
  readonly #at: Partition;
  readonly #cursors = new Map<string, number>();
  readonly #deadLetters = new Map<string, Map<string, DeadLetter>>();
  readonly #unsaved = new Set<string>();

  constructor(context: Context, partition: number) {
    this.#context = context;
    this.#at = { topic: "deliveries", partition };
  }

  /** Reads the stored progress. Call it before anything else. */
  async load(signal: AbortSignal): Promise<void> {
    const { log, codecs, logger } = this.#context;
    const { start: from, end: until } = await log.bounds(this.#at);
    for await (const { records } of log.read(this.#at, { from, until, signal })) {
      for (const [{ key, value, offset }, delivery] of await codecs.deliveries.decodeAll(records)) {
        if (!(delivery instanceof Undecodable)) this.#set(key, delivery.state);
        else if (value === null) this.#set(key, null);
        else logger.error({ offset, reason: delivery.reason }, "a record of deliveries cannot be read");
      }
    }
    signal.throwIfAborted();
  }

  /** The names of all readers that have a cursor or dead letters. */
  get readers(): string[] {
    return [...new Set([...this.#cursors.keys(), ...this.#deadLetters.keys()])];
  }

  cursor(reader: string): number | undefined {
    return this.#cursors.get(reader);
  }

  /**
   * Moves a cursor. It is saved within a second, so the next owner may repeat that much. A reader's name must not
   * contain a space.
   */
  advance(reader: string, offset: number): void {
    if (offset === this.#cursors.get(reader)) return;
    this.#cursors.set(reader, offset);
    this.#unsaved.add(reader);
  }

  /** A reader's dead letters by event id, oldest first. */
  deadLetters(reader: string): ReadonlyMap<string, DeadLetter> {
    return this.#deadLetters.get(reader) ?? new Map();
  }

  /** Stores a dead letter, or removes it if given null. It resolves once the change is durable. */
  setDeadLetter(reader: string, eventId: string, deadLetter: DeadLetter | null, signal: AbortSignal): Promise<void> {
    return this.#write(`${reader} ${eventId}`, deadLetter, signal);
  }

  /** Deletes a reader's cursor and dead letters. */
  async forget(reader: string, signal: AbortSignal): Promise<void> {
    this.#unsaved.delete(reader);
    await Promise.all([...this.deadLetters(reader).keys()].map((id) => this.setDeadLetter(reader, id, null, signal)));
    await this.#write(reader, null, signal);
  }

  async keepSaving(signal: AbortSignal): Promise<void> {
    while (!signal.aborted) {
      await this.save();
      await pause(SAVE_INTERVAL_MS, signal);
    }
  }

  /** Saves the cursors that have moved. A failure is logged, and the next call tries again. */
  async save(): Promise<void> {
    const readers = [...this.#unsaved];
    if (readers.length === 0) return;
    this.#unsaved.clear();
    const records = readers.map((name) => this.#recordOf(name, { kind: "Cursor", offset: this.cursor(name) ?? 0 }));
    await this.#context.log.append(this.#at, records).catch((err) => {
      for (const reader of readers.filter((name) => this.#cursors.has(name))) this.#unsaved.add(reader);
      this.#context.logger.warn({ err }, "could not store how far the sinks have come");
    });
  }

  async #write(key: string, state: Delivery["state"] | null, signal: AbortSignal): Promise<void> {
    await this.#context.appender.append(this.#at, this.#recordOf(key, state), signal);
    this.#set(key, state);
  }

  #recordOf(key: string, state: Delivery["state"] | null): NewRecord {
    return { key, value: state && this.#context.codecs.deliveries.encode({ state }) };
  }

  #set(key: string, state: Delivery["state"] | null): void {
    const [reader = "", eventId] = key.split(" ");
    if (eventId === undefined) {
      if (state?.kind === "Cursor") this.#cursors.set(reader, state.offset);
      else this.#cursors.delete(reader);
      return;
    }
    const deadLetters = this.#deadLetters.get(reader) ?? new Map<string, DeadLetter>();
    if (state?.kind === "SinkDeadLetter") deadLetters.set(eventId, state);
    else deadLetters.delete(eventId);
    if (deadLetters.size > 0) this.#deadLetters.set(reader, deadLetters);
    else this.#deadLetters.delete(reader);
  }
}
