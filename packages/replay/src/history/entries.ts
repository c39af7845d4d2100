import type { PastEvent, PastOutput } from "@headgate/engine";
import type { Cause } from "../lingering.ts";

/** History is missing up to this time. No recorded policy let a lineage, or a stored item, lie idle for longer. */
export type Gap = {
  readonly kind: "gap";
  readonly atMs: number;
  readonly lifetimeMs: number;
  readonly itemLifetimeMs: number;
};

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
export class UnreadableArguments extends Error {
  readonly doubt: Cause = "unreadable_arguments";
}

/** And for a value whose fingerprint an export does not have. */
export class NotExported extends UnreadableArguments {
  override readonly doubt = "not_exported";
}
