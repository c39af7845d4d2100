/** The service holds the log and the group. All else runs on a thread, so that it never holds up a decision. */
import type { MessagePort } from "node:worker_threads";
import type { Reach } from "@headgate/audit";
import type { Batch, Bounds, NewRecord, Partition, ReadOptions } from "@headgate/log";
import type { SiemTopic, Topic } from "@headgate/schemas";
import type { Keyring } from "@headgate/sealing";
import type { Surroundings } from "./delivery/transports/port.ts";

export type SinksSettings = Surroundings &
  Reach & {
    /** Where the audit view keeps its files. */
    readonly viewDir: string;
    readonly siemTopics: readonly SiemTopic[];
    readonly signingIntervalMs: number;
  };

export type ThreadSetup = {
  readonly settings: SinksSettings;
  readonly keyring: Keyring;
  readonly registryUrl: string | undefined;
  readonly topicPrefix: string;
  readonly partitionCounts: ReadonlyMap<Topic, number>;
  readonly decisionsKeptMs: number;
  readonly logLevel: string;
};

export type Task = { readonly partition: number; readonly port: MessagePort };

/** An error loses its class on the way, so the one that callers act on goes as a value. */
export type Pulled = Batch | { readonly outOfRange: Bounds } | null;

/** What the thread may ask while the service holds a partition. It numbers its readers. */
export type Holding = {
  append(to: Partition, records: readonly NewRecord[]): Promise<number>;
  bounds(of: Partition): Promise<Bounds>;
  open(reader: number, at: Partition, range: Omit<ReadOptions, "signal">): Promise<void>;
  /** Null once the reader has ended. */
  pull(reader: number): Promise<Pulled>;
  close(reader: number): Promise<void>;
  committed(): Promise<number | null>;
  commit(nextOffset: number): Promise<void>;
  /** Resolves when the partition is taken away. The log can be used until the task ends. */
  revoked(): Promise<void>;
};

/** A buffer comes through a port as a plain array of bytes. */
export function asBuffer(value: Uint8Array | null): Buffer | null {
  return value && Buffer.from(value.buffer, value.byteOffset, value.length);
}
