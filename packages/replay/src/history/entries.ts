/** The entries that a replay reads. They come from the log or from a trace file. */

import type { PastEvent, PastOutput } from "@headgate/engine/replay";

/**
 * Marks that history is missing up to `atMs`. The two lifetimes are the longest that any recorded policy let a lineage,
 * or a stored item, lie idle.
 */
export type Gap = {
  readonly kind: "gap";
  readonly atMs: number;
  readonly lifetimeMs: number;
  readonly itemLifetimeMs: number;
};

/** A saved policy, which comes before the first event under its version. A null document is a deletion. */
export type RecordedPolicy = { readonly kind: "policy"; readonly version: number; readonly document: string | null };

/** A tool's output. A trace may include its text, which is then scanned again with the candidate's patterns. */
export type OutputEntry = PastOutput & {
  readonly isScannedAfresh: boolean;
  /** The tags under the baseline, if its patterns differ from the candidate's. */
  readonly baselineTags?: readonly string[];
};

/** One tenant's history is a list of these, oldest first. */
export type HistoryEntry = Exclude<PastEvent, PastOutput> | OutputEntry | Gap | RecordedPolicy;

/** The reason why part of a simulation's state may differ from the real state. */
export type UncertaintyCause = "before_history" | "unreadable_arguments" | "not_exported";

/** Thrown by a call's `contents` when the key that sealed its arguments has been destroyed. */
export class UnreadableArguments extends Error {
  readonly uncertainty: UncertaintyCause = "unreadable_arguments";
}

/** Thrown by a call's `contents` when an export has no fingerprint for a value. */
export class NotExported extends UnreadableArguments {
  override readonly uncertainty = "not_exported";
}
