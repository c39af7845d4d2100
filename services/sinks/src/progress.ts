import { type NewRecord, type Partition, pause } from "@headgate/log";
import { type Delivery, Undecodable } from "@headgate/schemas";
import type { Service } from "./parts.ts";

const SAVE_INTERVAL_MS = 1000;

export type Letter = Extract<Delivery["state"], { kind: "SinkDeadLetter" }>;

type Parts = Pick<Service, "log" | "codecs" | "appender" | "logger">;

/**
 * Each reader's cursor and dead letters. They are kept in `deliveries`, so whoever holds the partition next goes on
 * from there. It needs no fence: a zombie's cursor may be old, but is never past what was delivered.
 */
export class Progress {
  readonly #parts: Parts;
  readonly #at: Partition;
  readonly #cursors = new Map<string, number>();
  readonly #letters = new Map<string, Map<string, Letter>>();
  readonly #unsaved = new Set<string>();

  constructor(parts: Parts, partition: number) {
    this.#parts = parts;
    this.#at = { topic: "deliveries", partition };
  }

  async load(signal: AbortSignal): Promise<void> {
    const { log, codecs, logger } = this.#parts;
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

  /** The names of all readers of which something is kept. */
  get readers(): string[] {
    return [...new Set([...this.#cursors.keys(), ...this.#letters.keys()])];
  }

  cursor(reader: string): number | undefined {
    return this.#cursors.get(reader);
  }

  /** It is saved within a second, so a successor may see that much again. A reader's name holds no space. */
  advance(reader: string, offset: number): void {
    if (offset === this.#cursors.get(reader)) return;
    this.#cursors.set(reader, offset);
    this.#unsaved.add(reader);
  }

  /** By event id, oldest first. */
  letters(reader: string): ReadonlyMap<string, Letter> {
    return this.#letters.get(reader) ?? new Map();
  }

  /** Resolves once it is durable. Null removes the letter. */
  setLetter(reader: string, eventId: string, letter: Letter | null, signal: AbortSignal): Promise<void> {
    return this.#write(`${reader} ${eventId}`, letter, signal);
  }

  async forget(reader: string, signal: AbortSignal): Promise<void> {
    this.#unsaved.delete(reader);
    await Promise.all([...this.letters(reader).keys()].map((id) => this.setLetter(reader, id, null, signal)));
    await this.#write(reader, null, signal);
  }

  async keepSaving(signal: AbortSignal): Promise<void> {
    while (!signal.aborted) {
      await this.save();
      await pause(SAVE_INTERVAL_MS, signal);
    }
  }

  /** A failure is logged, and the next call tries again. */
  async save(): Promise<void> {
    const readers = [...this.#unsaved];
    if (readers.length === 0) return;
    this.#unsaved.clear();
    const records = readers.map((name) => this.#recordOf(name, { kind: "Cursor", offset: this.cursor(name) ?? 0 }));
    await this.#parts.log.append(this.#at, records).catch((err) => {
      for (const reader of readers.filter((name) => this.#cursors.has(name))) this.#unsaved.add(reader);
      this.#parts.logger.warn({ err }, "could not store how far the sinks have come");
    });
  }

  async #write(key: string, state: Delivery["state"] | null, signal: AbortSignal): Promise<void> {
    await this.#parts.appender.append(this.#at, this.#recordOf(key, state), signal);
    this.#set(key, state);
  }

  #recordOf(key: string, state: Delivery["state"] | null): NewRecord {
    return { key, value: state && this.#parts.codecs.deliveries.encode({ state }) };
  }

  #set(key: string, state: Delivery["state"] | null): void {
    const [reader = "", eventId] = key.split(" ");
    if (eventId === undefined) {
      if (state?.kind === "Cursor") this.#cursors.set(reader, state.offset);
      else this.#cursors.delete(reader);
      return;
    }
    const letters = this.#letters.get(reader) ?? new Map<string, Letter>();
    if (state?.kind === "SinkDeadLetter") letters.set(eventId, state);
    else letters.delete(eventId);
    if (letters.size > 0) this.#letters.set(reader, letters);
    else this.#letters.delete(reader);
  }
}
