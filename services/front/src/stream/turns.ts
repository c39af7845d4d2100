import { tenantPartition } from "@headgate/event-store";
import type { LogAccess } from "@headgate/log";
import { UNSCANNED_TAG } from "@headgate/policy";
import { type Decision, LARGE_OUTPUT_BYTES } from "@headgate/schemas";
import type { Metrics } from "../metrics.ts";
import { Lines, type LineTerms } from "./lines.ts";

const KIB = 1024;
const MIB = KIB * KIB;

/** A call weighs one. */
export const CALL_LINE: LineTerms = {
  room: 256,
  waitMsMax: 500,
  refusal: "This tenant's calls come faster than they are judged. Try again.",
};

/** An output weighs its bytes. A recorder scans this room in a fraction of the time that a front waits. */
const SMALL_OUTPUT_LINE: LineTerms = {
  room: 2 * MIB,
  waitMsMax: 1000,
  refusal: "This tenant's outputs come faster than they are scanned. Try again.",
};
/** One of these can take seconds. */
const LARGE_OUTPUT_LINE: LineTerms = { ...SMALL_OUTPUT_LINE, room: 8 * MIB, waitMsMax: 20_000 };
/** However short it is, an output costs about as much as scanning this many bytes. */
const OUTPUT_WEIGHT_MIN = 32 * KIB;

/** The lines in which each tenant's calls and outputs wait for their turn. */
export class Turns {
  readonly #calls: Lines;
  readonly #smallOutputs: Lines;
  readonly #largeOutputs: Lines;
  /** By partition. */
  readonly #decisions: number[] = [];
  readonly #scans: number[] = [];

  constructor(log: LogAccess, metrics: Metrics) {
    const progressIn = (counts: readonly number[]) => (tenant: string) => counts[tenantPartition(log, tenant)] ?? 0;
    this.#calls = new Lines(CALL_LINE, progressIn(this.#decisions), metrics);
    this.#smallOutputs = new Lines(SMALL_OUTPUT_LINE, progressIn(this.#scans), metrics);
    this.#largeOutputs = new Lines(LARGE_OUTPUT_LINE, progressIn(this.#scans), metrics);
  }

  hear(partition: number, { outcome }: Decision): void {
    this.#decisions[partition] = (this.#decisions[partition] ?? 0) + 1;
    const isScan = outcome.kind === "OutputRecorded" && !outcome.tags.includes(UNSCANNED_TAG);
    if (isScan) this.#scans[partition] = (this.#scans[partition] ?? 0) + 1;
  }

  refuseIfLong(tenant: string, work: "call" | "output", bytes: number): void {
    (work === "call" ? this.#calls : this.#outputsOf(bytes)).refuseIfLong(tenant);
  }

  call<Result>(tenant: string, work: () => Promise<Result>): Promise<Result> {
    this.#calls.refuseIfLong(tenant);
    return this.#calls.inTurn(tenant, 1, work);
  }

  /** An output that has been read is not refused for the wait: its tool has run, and the session must hear of it. */
  output<Result>(tenant: string, bytes: number, work: () => Promise<Result>): Promise<Result> {
    return this.#outputsOf(bytes).inTurn(tenant, Math.max(bytes, OUTPUT_WEIGHT_MIN), work);
  }

  #outputsOf(bytes: number): Lines {
    return bytes < LARGE_OUTPUT_BYTES ? this.#smallOutputs : this.#largeOutputs;
  }
}
