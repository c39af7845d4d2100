/** Checks a SQLite log for damage, and describes what it finds. */

import { basename } from "node:path";
import { TOPICS, type Topic } from "@headgate/schemas";
import type { Database } from "better-sqlite3";
import { addChecksum, type RecordColumns, recordChecksum, TOPIC_CHECKSUM, valueChecksum } from "./checksums.ts";
import { type Ends, readEnds } from "./end-file.ts";
import { isCorruption, unlessCorrupt } from "./errors.ts";
import { structuralProblems } from "./files.ts";
import { acceptedLosses, describeRange, type OffsetRange, uncovered } from "./losses.ts";
import { needsMigration } from "./migration.ts";
import { isCompacted, RECORD_COLUMNS, tableName } from "./table.ts";

/** How much of the newest part of a topic a quick check reads, unless the topic is compacted. */
const RECENT_RECORDS_MAX = 20_000;
const RECENT_BYTES_MAX = 32 * 1024 * 1024;
/** After a page that cannot be read, a scan tries this many offsets one by one, and then takes growing steps. */
const SINGLE_STEPS_MAX = 4096;

/** One piece of damage to a log. */
export type Damage =
  /**
   * Records that have changed, are missing or cannot be read. For a changed record, `key` is its key as it now reads.
   */
  | { readonly kind: "records"; readonly topic: Topic; readonly range: OffsetRange; readonly key: string | null }
  /** Some record of a compacted topic is gone, and nothing says which. */
  | { readonly kind: "sum"; readonly topic: Topic }
  /** The row with the topic's first and last offset is missing or has changed. */
  | { readonly kind: "bounds"; readonly topic: Topic }
  /** Commits that were acknowledged are gone from the end of the log. They were made between the two times. */
  | {
      readonly kind: "tail";
      readonly counts: readonly [Topic, number][];
      readonly afterMs: number;
      readonly untilMs: number;
    }
  | { readonly kind: "end-file" }
  /** A page or an index is broken. Any records that are lost with it are reported separately. */
  | { readonly kind: "structure"; readonly problem: string };

export type Row = RecordColumns & {
  readonly value: Buffer | null;
  readonly ofValue: number;
  readonly checksum: number;
};

export type TopicRow = { start: number; end: number; lastAtMs: number; recordsChecksum: number | null };

/** Describes a piece of damage to an operator. */
export function describeDamage(file: string, damage: Damage): string {
  switch (damage.kind) {
    case "records": {
      const what = damage.key === null ? "missing or unreadable" : `changed (key ${JSON.stringify(damage.key)})`;
      return `${damage.topic} at ${describeRange(damage.range)}: ${what}`;
    }
    case "sum":
      return `${damage.topic} has lost a record`;
    case "bounds":
      return `the row that says where ${damage.topic} starts and ends has changed`;
    case "tail": {
      const counts = damage.counts.map(([topic, count]) => `${count} of ${topic}`).join(", ");
      const [after, until] = [damage.afterMs, damage.untilMs].map((ms) => new Date(ms).toISOString());
      const when = damage.afterMs === 0 ? `up to ${until}` : `between ${after} and ${until}`;
      const cause = `${basename(file)}-wal is damaged, cut short or missing, or an older copy has replaced the log`;
      return `records that were acknowledged ${when} are gone (${counts}): ${cause}`;
    }
    case "end-file":
      return `${basename(file)}-end, which says how far the log must reach, cannot be read`;
    case "structure":
      return damage.problem;
  }
}

/**
 * Checks a log. A quick check reads the compacted topics, which contain the state and which a start reads anyway, and
 * the newest records of the others. Older records are checked whenever they are read, and by a full check. A log that
 * has no checksums yet can be checked only for broken pages and for gaps.
 */
export function findDamage(database: Database, isFull: boolean): Damage[] {
  // Read the end file first. If a server is running, the log can then only be ahead of it.
  const acknowledged = readEnds(database.name);
  const found: Damage[] = [];
  const report = (damage: Damage): void => void found.push(damage);
  // Use one transaction, so that a running server's compaction does not look like a loss.
  database.exec("BEGIN");
  try {
    checkEnds(database, acknowledged, report);
    for (const topic of TOPICS) {
      const records = intactRecords(database, topic, isFull, report);
      while (!records.next().done);
    }
    const tables = isFull ? [undefined] : TOPICS.filter(isCompacted).map(tableName);
    const problems = new Set(tables.flatMap((table) => structuralProblems(database, table)));
    for (const problem of problems) report({ kind: "structure", problem });
  } finally {
    if (database.inTransaction) database.exec("ROLLBACK");
  }
  return found;
}

/** Reports the records that the end file says were acknowledged, and that the log lacks. */
export function checkEnds(
  database: Database | null,
  acknowledged: Ends | "missing" | "damaged",
  report: (damage: Damage) => void,
): void {
  if (acknowledged === "damaged") report({ kind: "end-file" });
  if (typeof acknowledged === "string") return;
  const counts: [Topic, number][] = [];
  let afterMs = 0;
  for (const topic of TOPICS) {
    const row = database && topicRow(database, topic);
    const end = row?.end ?? (database ? endOfRecords(database, topic) : 0);
    const lost = (acknowledged.ends[topic] ?? 0) - end;
    if (lost > 0) counts.push([topic, lost]);
    afterMs = Math.max(afterMs, row?.lastAtMs ?? 0);
  }
  if (counts.length > 0) report({ kind: "tail", counts, afterMs, untilMs: acknowledged.atMs });
}

/** Reads a topic's row of `topics`. It gives null if the row is missing or has changed. */
export function topicRow(database: Database, topic: Topic): TopicRow | null {
  const [sum, isIntact] = needsMigration(database)
    ? ["NULL", "TRUE"]
    : ["records_checksum", `checksum = ${TOPIC_CHECKSUM}`];
  const sql = `
    SELECT start_offset AS start, end_offset AS "end", last_appended_at_ms AS lastAtMs, ${sum} AS recordsChecksum
    FROM topics WHERE name = ? AND ${isIntact}
  `;
  return unlessCorrupt(() => database.prepare<[string], TopicRow>(sql).get(topic)) ?? null;
}

/** Yields a topic's intact records in order, and reports the rest. */
export function* intactRecords(
  database: Database,
  topic: Topic,
  isFull: boolean,
  report: (damage: Damage) => void,
): Generator<Row> {
  const row = topicRow(database, topic);
  if (row === null) report({ kind: "bounds", topic });
  const end = row?.end ?? endOfRecords(database, topic);
  const accepted = unlessCorrupt(() => acceptedLosses(database, topic)) ?? [];
  const hasChecksums = !needsMigration(database);
  const isDense = !isCompacted(topic);
  const start = row?.start ?? (isDense ? startOfRecords(database, topic) : 0);
  let next = isFull || !isDense ? start : Math.max(start, startOfRecent(database, topic, end));
  let [sum, isSumUncertain] = [0, false];
  const reportGap = (until: number): void => {
    for (const range of uncovered({ from: next, until }, accepted))
      report({ kind: "records", topic, range, key: null });
  };

  for (const record of readableRows(database, topic, { from: next, until: end })) {
    if (record === null) {
      if (!isSumUncertain) report({ kind: "structure", problem: `part of the table of ${topic} cannot be read` });
      isSumUncertain = true;
      continue;
    }
    // A flipped bit in a row's header can give a column another type.
    const ofValue = valueChecksum(record.offset, Buffer.isBuffer(record.value) ? record.value : null);
    const checksum = recordChecksum(topic, record, ofValue);
    // One flipped bit turns text into a blob of the same bytes, which has the same checksum.
    const hasBlob = Buffer.isBuffer(record.key) || Buffer.isBuffer(record.headers);
    const isIntact = !hasChecksums || (!hasBlob && ofValue === record.ofValue && checksum === record.checksum);
    sum = addChecksum(sum, record.checksum);
    // A changed offset may lie anywhere, and then says nothing about the records around it.
    if (isIntact || record.offset === next) {
      if (isDense && record.offset > next) reportGap(record.offset);
      next = Math.max(next, record.offset + 1);
    }
    const range = { from: record.offset, until: record.offset + 1 };
    if (isIntact) yield { ...record, ofValue, checksum };
    else report({ kind: "records", topic, range, key: String(record.key) });
  }
  if (isDense) reportGap(end);
  else if (isSumUncertain || (hasChecksums && row && sum !== row.recordsChecksum)) report({ kind: "sum", topic });
}

/**
 * Yields the rows that SQLite can read. It yields null for a part of the table that cannot be read, and goes on after
 * it.
 */
function* readableRows(database: Database, topic: Topic, { from, until }: OffsetRange): Generator<Row | null> {
  const checksums = needsMigration(database) ? "0 AS ofValue, 0 AS checksum" : "value_checksum AS ofValue, checksum";
  const sql = `
    SELECT ${RECORD_COLUMNS}, ${checksums} FROM ${tableName(topic)}
    WHERE offset >= ? AND offset < ? ORDER BY offset
  `;
  const select = unlessCorrupt(() => database.prepare<[number, number], Row>(sql));
  if (select === undefined) return yield null;
  for (let [next, failures] = [from, 0]; next < until; ) {
    try {
      for (const row of select.iterate(next, until)) {
        [next, failures] = [Math.max(next, row.offset + 1), 0];
        yield row;
      }
      return;
    } catch (error) {
      if (!isCorruption(error)) throw error;
      if (failures === 0) yield null;
      failures += 1;
      next += Math.max(1, failures - SINGLE_STEPS_MAX);
    }
  }
}

function startOfRecent(database: Database, topic: Topic, end: number): number {
  const sql = `
    SELECT max(offset) + 1 FROM (
      SELECT offset, sum(bytes) OVER (ORDER BY offset DESC) - bytes AS newer FROM ${tableName(topic)} WHERE offset >= ?
    ) WHERE newer >= ${RECENT_BYTES_MAX}
  `;
  const earliest = end - RECENT_RECORDS_MAX;
  return numberFrom(database, sql, earliest) ?? earliest;
}

function startOfRecords(database: Database, topic: Topic): number {
  return numberFrom(database, `SELECT min(offset) FROM ${tableName(topic)}`) ?? 0;
}

function endOfRecords(database: Database, topic: Topic): number {
  return numberFrom(database, `SELECT max(offset) + 1 FROM ${tableName(topic)}`) ?? 0;
}

function numberFrom(database: Database, sql: string, ...values: number[]): number | null {
  const select = () => database.prepare<number[], number | null>(sql).pluck();
  return unlessCorrupt(() => select().get(...values)) ?? null;
}
