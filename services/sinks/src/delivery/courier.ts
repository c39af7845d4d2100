import type { AuditEvent } from "@headgate/audit";
import { pause } from "@headgate/log";
import { limits } from "../limits.ts";
import type { Desk } from "../parts.ts";
import type { Fate, Transport } from "./transports/port.ts";

export type CourierParts = Pick<Desk, "progress" | "metrics" | "logger" | "signal"> & {
  /** Whose dead letters they are. */
  readonly reader: string;
  /** The metrics' label. */
  readonly label: string;
  readonly transport: Transport;
  /** Its parcels are dead letters, and one that is discarded meanwhile is let go. */
  readonly carriesLetters?: boolean;
};

export type Parcel = { readonly event: AuditEvent };

/** One try. Whatever goes wrong with it defers every event. */
export async function attempt(
  events: readonly AuditEvent[],
  send: (events: readonly AuditEvent[]) => Promise<readonly Fate[]>,
): Promise<readonly Fate[]> {
  try {
    return await send(events);
  } catch (error) {
    const reason = error instanceof Error ? error.message : String(error);
    return events.map(() => ({ kind: "deferred", reason }));
  }
}

/** Sends events until each is delivered, or is safe among the dead letters. Every kind of sink has this one loop. */
export class Courier {
  readonly #parts: CourierParts;
  #pauseMs: number = limits.pauseMsMin;
  /** Why the latest try left events waiting. */
  error: string | null = null;
  deliveredAtMs: number | null = null;

  constructor(parts: CourierParts) {
    this.#parts = parts;
  }

  /** `onWaiting` is told of the first parcel that is not settled, before each try. It rejects when the signal aborts. */
  async deliver<P extends Parcel>(parcels: readonly P[], onWaiting: (first: P) => void = () => {}): Promise<void> {
    const { transport, signal } = this.#parts;
    let [batch, taken]: [P[], number] = [[], 0];
    for (;;) {
      const more = parcels.slice(taken, taken + transport.eventsMax - batch.length);
      [batch, taken] = [[...batch, ...more].filter(({ event }) => this.#isWanted(event)), taken + more.length];
      if (!batch[0] && taken === parcels.length) return;
      if (!batch[0]) continue;
      onWaiting(batch[0]);
      signal.throwIfAborted();
      const events = batch.map(({ event }) => event);
      const fates = await this.#settle(events, await attempt(events, (each) => transport.send(each, signal)));
      const left = batch.filter((_, index) => fates[index]?.kind === "deferred");
      if (left.length < batch.length) this.#pauseMs = limits.pauseMsMin;
      batch = left;
      if (batch[0]) onWaiting(batch[0]);
      await this.#backOff(fates.filter((fate) => fate.kind === "deferred"));
    }
  }

  #isWanted({ id }: AuditEvent): boolean {
    const { carriesLetters, progress, reader } = this.#parts;
    return !carriesLetters || progress.letters(reader).has(id);
  }

  /** Brings the dead letters up to date, and gives the fates as they then stand. */
  async #settle(events: readonly AuditEvent[], fates: readonly Fate[]): Promise<Fate[]> {
    const { progress, reader, label, metrics, signal } = this.#parts;
    const letters = progress.letters(reader);
    const writes: Promise<void>[] = [];
    let room = limits.lettersMax - letters.size;
    const settled = events.map((event, index): Fate => {
      const fate = fates[index] ?? { kind: "deferred", reason: "the sink did not say what became of the event" };
      if (fate.kind === "delivered") {
        this.deliveredAtMs = Date.now();
        if (letters.has(event.id)) writes.push(progress.setLetter(reader, event.id, null, signal));
      } else if (fate.kind === "rejected" && this.#isWanted(event)) {
        if (!letters.has(event.id) && room-- <= 0)
          return { kind: "deferred", reason: `there are ${limits.lettersMax} dead letters, and then: ${fate.reason}` };
        const letter = {
          eventJson: JSON.stringify(event),
          reason: fate.reason,
          rejectedAtMs: Date.now(),
          isDue: false,
        };
        writes.push(progress.setLetter(reader, event.id, { kind: "SinkDeadLetter", ...letter }, signal));
      }
      return fate;
    });
    await Promise.all(writes);
    for (const fate of ["delivered", "rejected", "deferred"]) {
      const count = signal.aborted ? 0 : settled.filter(({ kind }) => kind === fate).length;
      metrics.events.inc({ reader: label, fate }, count);
    }
    return settled;
  }

  async #backOff(deferred: readonly Extract<Fate, { kind: "deferred" }>[]): Promise<void> {
    const { logger, signal, reader: sink } = this.#parts;
    if (signal.aborted) return;
    const reason = deferred[0]?.reason ?? null;
    if (reason !== null && this.error === null)
      logger.warn({ sink, reason }, "a sink is failing, and will keep trying");
    if (reason === null && this.error !== null) logger.info({ sink }, "a sink delivers again");
    this.error = reason;
    if (reason === null) return;
    const askedMs = Math.min(limits.retryAfterMsMax, Math.max(...deferred.map(({ afterMs }) => afterMs ?? 0)));
    // With jitter, so that the sinks of one receiver do not all come back at once.
    await pause(Math.max(askedMs, this.#pauseMs * (0.5 + Math.random() / 2)), signal);
    this.#pauseMs = Math.min(2 * this.#pauseMs, limits.pauseMsMax);
  }
}
