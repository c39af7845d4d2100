/** What a data folder has been used for, so that a server never starts on an empty log in place of the real one. */
import { randomUUID } from "node:crypto";
import { existsSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { crc32 } from "node:zlib";
import { Failure } from "@headgate/common/errors";
import { isOutOfRoom, type LogReader, readEnds } from "@headgate/log";
import { z } from "zod";
import type { Config } from "./config.ts";

const DATABASES = ["log.sqlite", "spool-embedded.sqlite", "spool-kafka.sqlite"];

const Use = z.object({
  embedded: z.boolean(),
  /** The prefix is null where only release 0.1.0 has used the folder. */
  kafka: z.object({ topicPrefix: z.string().nullable() }).nullable(),
  /** A fingerprint of each key that the keyring had at the last start. */
  keys: z.record(z.string(), z.string()),
  /** The databases that have had an end file here. One that release 0.1.0 wrote, or a restored one, may have none yet. */
  withEndFile: z.array(z.string()).optional(),
});
const UseFile = z
  .object({ use: Use, checksum: z.number() })
  .refine(({ use, checksum }) => checksum === checksumOf(use));

export type FolderUse = z.infer<typeof Use>;

/** Without a whole file, the use is inferred from the other files in the folder. */
export type Folder = FolderUse & { readonly file: string; readonly fileIs: "whole" | "missing" | "damaged" };

const START_ANEW = "To start with no tenants, policies or sessions, set HEADGATE_DATA_DIR to a new folder.";

export function readFolder(dataDir: string): Folder {
  const file = join(dataDir, "folder.json");
  const hasAny = (...names: string[]): boolean => names.some((name) => existsSync(join(dataDir, name)));
  const embedded = hasAny("log.sqlite", "spool-embedded.sqlite", "audit-embedded");
  const stored = existsSync(file) ? parse(readFileSync(file, "utf8")) : undefined;
  if (stored) return { ...stored, embedded: embedded || stored.embedded, file, fileIs: "whole" };
  const kafka = hasAny("spool-kafka.sqlite", "audit-kafka") ? { topicPrefix: null } : null;
  return { embedded, kafka, keys: {}, file, fileIs: stored === undefined ? "missing" : "damaged" };
}

/** On a full disk the file is left as it is, and a later start writes it. */
export function writeFolder(dataDir: string, changes: Partial<FolderUse>): void {
  const before = readFolder(dataDir);
  const withEndFile = DATABASES.filter(
    (name) => before.withEndFile?.includes(name) || readEnds(join(dataDir, name)) !== "missing",
  );
  const use = Use.parse({ ...before, ...changes, withEndFile });
  const text = `${JSON.stringify({ use, checksum: checksumOf(use) })}\n`;
  if (before.fileIs === "whole" && readFileSync(before.file, "utf8") === text) return;
  const draft = `${before.file}.${randomUUID()}.tmp`;
  try {
    writeFileSync(draft, text, { mode: 0o600, flush: true });
    renameSync(draft, before.file);
  } catch (error) {
    rmSync(draft, { force: true });
    if (!isOutOfRoom(error)) throw error;
  }
}

/** Without its end file, a database that has lost its last commits looks whole. Gives that problem, or none. */
export function endFileProblems({ withEndFile }: FolderUse, database: string): string[] {
  const name = basename(database);
  if (!withEndFile?.includes(name) || readEnds(database) !== "missing") return [];
  return [`${name}-end is missing, though this folder had one, so the newest records may be gone without a trace`];
}

/** Why a server with these settings would not find the state that the folder goes with, or null. */
export function otherLogFailure({ embedded, kafka }: FolderUse, config: Config): Failure | null {
  const { mode, dataDir, logFile, brokers, layout } = config;
  const failure = (message: string, step: string): Failure => new Failure(message, [step, START_ANEW]);
  if (mode === "embedded") {
    if (kafka && !embedded) {
      const step = "To keep that state, start with --kafka. No command moves state from one log to the other yet.";
      return failure(`${dataDir} has been used with Kafka, and an embedded log there would start empty`, step);
    }
    if (!embedded || existsSync(logFile)) return null;
    const step = "Put it back, or restore a backup into an empty data folder.";
    return failure(`${logFile} is missing, though this folder has been used with it`, step);
  }
  if (!kafka) {
    if (!embedded) return null;
    const step =
      "To keep that state, run `headgate serve` without --kafka. No command moves state from one log to the other yet.";
    return failure(`${dataDir} holds an embedded log, whose state a server on Kafka would not have`, step);
  }
  if (!brokers && !hasLocalKafka(dataDir)) {
    const step = "Set HEADGATE_KAFKA_BROKERS as it was, or put the local Kafka's folder back.";
    return failure(`${dataDir} has been used with a Kafka that is not in ${join(dataDir, "kafka")}`, step);
  }
  if (kafka.topicPrefix === null || kafka.topicPrefix === layout.topicPrefix) return null;
  const [before, now] = [kafka.topicPrefix, layout.topicPrefix].map((prefix) => JSON.stringify(prefix));
  return failure(
    `${dataDir} has been used with the topic prefix ${before}, and not ${now}`,
    "Set HEADGATE_TOPIC_PREFIX as it was.",
  );
}

/** Brokers may change their addresses, so other brokers show only in a log that is empty. */
export function emptyKafkaFailure({ dataDir }: Config): Failure {
  return new Failure(`${dataDir} has been used with a log on Kafka, and the one that these settings lead to is empty`, [
    "Set HEADGATE_KAFKA_BROKERS and HEADGATE_TOPIC_PREFIX as they were, or restore the brokers' data.",
    START_ANEW,
  ]);
}

export function hasLocalKafka(dataDir: string): boolean {
  return existsSync(join(dataDir, "kafka", "data"));
}

export async function hasDecisions(log: Pick<LogReader, "partitionCount" | "bounds">): Promise<boolean> {
  for (let partition = 0; partition < log.partitionCount("decisions"); partition++) {
    if ((await log.bounds({ topic: "decisions", partition })).end > 0) return true;
  }
  return false;
}

function parse(text: string): FolderUse | null {
  try {
    return UseFile.parse(JSON.parse(text)).use;
  } catch {
    return null;
  }
}

function checksumOf(use: FolderUse): number {
  return crc32(JSON.stringify(use));
}
