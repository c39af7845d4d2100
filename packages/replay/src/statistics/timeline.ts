/** The report's counts over time. */

import { replayLimits } from "../limits.ts";
import { CHANGES, type Change, type Counts, type Report } from "../report/schema.ts";
import { countCall, noCounts } from "./counts.ts";

/**
 * The widths of a bucket. Each is a multiple of the one before, so buckets merge exactly. Past the last, they double.
 */
const WIDTHS_SECONDS = [1, 5, 15, 60, 300, 900, 3600, 10_800, 21_600, 86_400, 604_800];

/**
 * Counts calls in buckets that widen as the history grows. A call that is dated before the first bucket goes into it.
 */
export class Timeline {
  #seconds = 1;
  #first: number | undefined;
  #buckets: Counts[] = [];

  count(atMs: number, change: Change | null): void {
    this.#first ??= Math.floor(atMs / 1000);
    while (this.#indexOf(atMs / 1000) >= replayLimits.bucketsMax) this.#widen();
    countCall(this.#bucketAt(atMs / 1000), change);
  }

  report(): Report["timeline"] {
    const buckets = this.#buckets.map((counts, index) => ({ at: this.#startOf(index), ...counts }));
    return { bucket_seconds: this.#seconds, buckets };
  }

  #indexOf(seconds: number): number {
    return Math.max(0, Math.floor((seconds - this.#startOf(0)) / this.#seconds));
  }

  #startOf(index: number): number {
    return (Math.floor((this.#first ?? 0) / this.#seconds) + index) * this.#seconds;
  }

  #bucketAt(seconds: number): Counts | undefined {
    const index = this.#indexOf(seconds);
    while (this.#buckets.length <= index) this.#buckets.push(noCounts());
    return this.#buckets[index];
  }

  #widen(): void {
    const narrow = this.report().buckets;
    this.#seconds = WIDTHS_SECONDS.find((width) => width > this.#seconds) ?? 2 * this.#seconds;
    this.#buckets = [];
    for (const bucket of narrow) {
      const wide = this.#bucketAt(bucket.at);
      for (const name of ["calls", "changed", ...CHANGES] as const) if (wide) wide[name] += bucket[name];
    }
  }
}
