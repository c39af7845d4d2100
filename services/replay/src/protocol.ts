/** The calls between the service and its threads. The service reads the log, and a thread decodes and replays it. */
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

/** An offset of `decisions` to start from. Everything before it was decided by `missingUntilMs`, if that is known. */
export type Start = { readonly from: number; readonly missingUntilMs: number | null; readonly isEarliest: boolean };

/** What a thread can ask of the service, which is to read one tenant's history. */
export type HistoryReader = {
  bounds(topic: HistoryTopic): Promise<Bounds>;
  /** Reads the next page from `from`, or from the oldest offset that is kept. */
  read(topic: HistoryTopic, from: number, until: number): Promise<Page>;
  /** Finds the first offset that is no earlier than this time. */
  startAt(atMs: number): Promise<Start>;
  /** Gives a policy's document. It is null for a deletion, and undefined for a version that is no longer kept. */
  policy(version: number): Promise<string | null | undefined>;
  /** The longest that a lineage can lie idle, among those that are alive at this time or later. */
  lifetimeMs(fromMs: number): Promise<number>;
  /** The longest that a saved policy or the shadow keeps a stored item. It is 0 if none has a store. */
  itemLifetimeMs(): Promise<number>;
  noteProgress(read: number, toRead: number): Promise<void>;
};

export type WorkerRequest = ReplayRequest & { readonly afterSequence: number };

export type ExportPage = { readonly gzipped: Uint8Array; readonly next: ExportCursor | null };

/** What the service can ask of a thread. */
export type ReplayWorker = {
  /** Takes the replay as far as that offset of `decisions`. Only the first call's request is used. */
  replay(request: WorkerRequest, until: number): Promise<void>;
  /** Gives the report so far, as gzipped JSON. */
  report(): Promise<Uint8Array>;
  exportPage(query: QueryOf<"ExportHistory">, until: number): Promise<ExportPage>;
};
