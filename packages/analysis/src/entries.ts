import type { PastEvent, PastOutput } from "@headgate/engine";

/** History is missing up to this time. No recorded policy let a lineage lie idle for longer than `lifetimeMs`. */
export type Gap = { readonly kind: "gap"; readonly atMs: number; readonly lifetimeMs: number };

/** It comes before the first event under that version. A null document is a deletion. */
export type RecordedPolicy = { readonly kind: "policy"; readonly version: number; readonly document: string | null };

/** A trace may bring an output's text, which is then scanned with the candidate's patterns. */
export type OutputEntry = PastOutput & {
  readonly isScannedAfresh: boolean;
  /** Where the baseline's patterns differ. */
  readonly baselineTags?: readonly string[];
};

/** One tenant's history is a list of these, oldest first. */
export type Entry = Exclude<PastEvent, PastOutput> | OutputEntry | Gap | RecordedPolicy;

/** What `contents` throws for arguments whose key has been destroyed. */
export class UnreadableArguments extends Error {}
