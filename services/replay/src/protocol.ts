/** What the service and its threads ask of one another. The service holds the log, and a thread does the decoding. */
import type { MessagePort } from "node:worker_threads";
import type { Bounds, PackedBatch } from "@headgate/log";
import type { ExportCursor, QueryOf, ReplayRequest } from "@headgate/schemas";
import type { Keyring } from "@headgate/sealing";

export type HistoryTopic = "decisions" | "tool-events";

export type ThreadSetup = {
  readonly keyring: Keyring;
  readonly registryUrl: string | undefined;
  readonly topicPrefix: string;
};

export type Task = { readonly tenant: string; readonly port: MessagePort };

/** A tenant's records from one offset to `nextOffset`. */
export type Page = PackedBatch & { readonly from: number };

/** A place in `decisions`. All before it was decided by `missingUntilMs`, if that is known. */
export type Start = { readonly from: number; readonly missingUntilMs: number | null; readonly isEarliest: boolean };

/** One tenant's history. */
export type Shelf = {
  bounds(topic: HistoryTopic): Promise<Bounds>;
  /** The next page from `from`, or from the oldest offset that is kept. */
  read(topic: HistoryTopic, from: number, until: number): Promise<Page>;
  /** The first place that is no earlier than this time. */
  startAt(atMs: number): Promise<Start>;
  /** Null for a deletion, and undefined for a version that is no longer kept. */
  policy(version: number): Promise<string | null | undefined>;
  /** The longest that a lineage can lie idle, among those that are alive at this time or later. */
  lifetimeMs(fromMs: number): Promise<number>;
  /** The longest that a saved policy or the shadow keeps a stored item. 0 if none has a store. */
  itemLifetimeMs(): Promise<number>;
  noteProgress(read: number, toRead: number): Promise<void>;
};

export type Order = ReplayRequest & { readonly afterSequence: number };

export type ExportPage = { readonly gzipped: Uint8Array; readonly next: ExportCursor | null };

export type Analyst = {
  /** Takes the replay as far as that offset of `decisions`. Its order is that of the first call. */
  replay(order: Order, until: number): Promise<void>;
  /** The replay so far, as gzipped JSON. */
  report(): Promise<Uint8Array>;
  exportPage(query: QueryOf<"ExportHistory">, until: number): Promise<ExportPage>;
};
