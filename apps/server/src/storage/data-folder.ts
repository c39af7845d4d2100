/**
 * Records in `folder.json` what a data folder has been used for, so that a server never starts on an empty log in place
 * of the real one.
 */

import { randomUUID } from "node:crypto";
import { existsSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { crc32 } from "node:zlib";
import { Failure } from "@headgate/common/errors";
import { parseOrNothing } from "@headgate/common/json";
import { isOutOfRoom, type LogReader, readEnds } from "@headgate/log";
import { z } from "zod";
import type { Config } from "../config/config.ts";

const DATABASES = ["log.sqlite", "spool-embedded.sqlite", "spool-kafka.sqlite"];

const UseSchema = z.object({
  embedded: z.boolean(),
  /** Null if the folder has not been used with Kafka. The prefix is null if only release 0.1.0 has used it. */
  kafka: z.object({ topicPrefix: z.string().nullable() }).nullable(),
  /** A checksum of each key that the keyring had at the last start. */
  keys: z.record(z.string(), z.string()),
  /** The databases that have had an end file here. One that release 0.1.0 wrote, or a restored one, may have none yet. */
  withEndFile: z.array(z.string()),
});
const UseFile = z
  .object({ use: UseSchema, checksum: z.number() })
  .refine(({ use, checksum }) => checksum === checksumOf(use));

/** What `folder.json` records. */
export type FolderUse = z.infer<typeof UseSchema>;

/**
 * A folder's use, and the state of its `folder.json`. If that is missing or damaged, the use is inferred from the other
 * files.
 */
export type Folder = FolderUse & { readonly file: string; readonly fileIs: "whole" | "missing" | "damaged" };

const START_ANEW = "To start with no tenants, policies or sessions, set HEADGATE_DATA_DIR to a new folder.";

export function readFolder(dataDir: string): Folder {
  const file = join(dataDir, "folder.json");
  const hasAny = (...names: string[]): boolean => names.some((name) => existsSync(join(dataDir, name)));
  const embedded = hasAny("log.sqlite", "spool-embedded.sqlite", "audit-embedded");
  const stored = existsSync(file) ? UseFile.safeParse(parseOrNothing(readFileSync(file, "utf8"))) : undefined;
  const use = stored?.data?.use;
  if (use) return { ...use, embedded: embedded || use.embedded, file, fileIs: "whole" };
  const kafka = hasAny("spool-kafka.sqlite", "audit-kafka") ? { topicPrefix: null } : null;
  return { embedded, kafka, keys: {}, withEndFile: [], file, fileIs: stored === undefined ? "missing" : "damaged" };
}

/** Updates `folder.json`. On a full disk the file is left as it is, and a later start writes it. */
export function writeFolder(dataDir: string, changes: Partial<FolderUse>): void {
  const before = readFolder(dataDir);
  const withEndFile = DATABASES.filter(
    (name) => before.withEndFile.includes(name) || readEnds(join(dataDir, name)) !== "missing",
  );
  const use = UseSchema.parse({ ...before, ...changes, withEndFile });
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

/**
 * Reports a database whose end file has gone missing. Without that file, a database that has lost its last commits
 * looks intact.
 */
export function endFileProblems({ withEndFile }: FolderUse, database: string): string[] {
  const name = basename(database);
  if (!withEndFile.includes(name) || readEnds(database) !== "missing") return [];
  return [`${name}-end is missing, though this folder had one, so the newest records may be gone without a trace`];
}

/**
 * Explains why a server with these settings would not find the log that the folder has been used with. It gives null if
 * it would.
 */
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
  if (!brokers && !existsSync(join(dataDir, "kafka", "data"))) {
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

/**
 * The error for a folder that has been used with Kafka, when the log there is empty. Brokers may change their
 * addresses, so an empty log is the only sign of the wrong cluster.
 */
export function emptyKafkaFailure({ dataDir }: Config): Failure {
  return new Failure(`${dataDir} has been used with a log on Kafka, and the one that these settings lead to is empty`, [
    "Set HEADGATE_KAFKA_BROKERS and HEADGATE_TOPIC_PREFIX as they were, or restore the brokers' data.",
    START_ANEW,
  ]);
}

export async function hasDecisions(log: Pick<LogReader, "partitionCount" | "bounds">): Promise<boolean> {
  for (let partition = 0; partition < log.partitionCount("decisions"); partition++) {
    if ((await log.bounds({ topic: "decisions", partition })).end > 0) return true;
  }
  return false;
}

function checksumOf(use: FolderUse): number {
  return crc32(JSON.stringify(use));
}
