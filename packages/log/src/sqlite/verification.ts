import { basename } from "node:path";
import { TOPICS, type Topic } from "@headgate/schemas";
import type { Database } from "better-sqlite3";
import { addChecksum, type Envelope, recordChecksum, TOPIC_CHECKSUM, valueChecksum } from "./checksums.ts";
import { type Ends, readEnds } from "./end-file.ts";
import { isCorruption, unlessCorrupt } from "./errors.ts";
import { structuralProblems } from "./files.ts";
import { acceptedLosses, describeSpan, type Span, uncovered } from "./losses.ts";
import { needsMigration } from "./migration.ts";
import { isCompacted, RECORD_COLUMNS, tableName } from "./table.ts";

/** How much of the newest part of a topic a quick check reads, unless the topic is compacted. */
const RECENT_RECORDS_MAX = 20_000;
const RECENT_BYTES_MAX = 32 * 1024 * 1024;
/** After a page that cannot be read, a scan tries this many offsets one by one, and then takes growing steps. */
const SINGLE_STEPS_MAX = 4096;

export type Damage =
  /** Records that have changed, are missing or cannot be read. The key is that of a changed one, as it now reads. */
  | { readonly kind: "records"; readonly topic: Topic; readonly span: Span; readonly key: string | null }
  /** Some record of a compacted topic is gone, and nothing says which. */
  | { readonly kind: "sum"; readonly topic: Topic }
  /** The row that holds the topic's first and last offset. */
  | { readonly kind: "bounds"; readonly topic: Topic }
  /** Commits that were acknowledged are gone from the end of the log. The times enclose them. */
  | {
      readonly kind: "tail";
      readonly counts: readonly [Topic, number][];
      readonly afterMs: number;
      readonly untilMs: number;
    }
  | { readonly kind: "end-file" }
  /** A page or an index is broken. Records that it takes with it are reported apart. */
  | { readonly kind: "structure"; readonly problem: string };

export type Row = Envelope & { readonly value: Buffer | null; readonly ofValue: number; readonly checksum: number };

export type TopicRow = { start: number; end: number; lastAtMs: number; recordsChecksum: number | null };

export function describeDamage(file: string, damage: Damage): string {
  switch (damage.kind) {
    case "records": {
      const what = damage.key === null ? "missing or unreadable" : `changed (key ${JSON.stringify(damage.key)})`;
      return `${damage.topic} at ${describeSpan(damage.span)}: ${what}`;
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
 * A quick check reads the compacted topics, which hold the state and which a start reads anyway, and the newest
 * records of the others. Older records are checked whenever they are read, and by a full check. A log that has no
 * checksums yet can be checked only for broken pages and for gaps.
 */
export function findDamage(database: Database, isFull: boolean): Damage[] {
  // The file comes first, since a server that is running only moves the log on.
  const acknowledged = readEnds(database.name);
  const found: Damage[] = [];
  const report = (damage: Damage): void => void found.push(damage);
  // One transaction, so that a running server's compaction does not look like a loss.
  database.exec("BEGIN");
  try {
    checkEnds(database, acknowledged, report);
    for (const topic of TOPICS) {
      const records = wholeRecords(database, topic, isFull, report);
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

/** Null if the row is missing or has changed. */
export function topicRow(database: Database, topic: Topic): TopicRow | null {
  const [sum, isWhole] = needsMigration(database)
    ? ["NULL", "TRUE"]
    : ["records_checksum", `checksum = ${TOPIC_CHECKSUM}`];
  const sql = `
    SELECT start_offset AS start, end_offset AS "end", last_appended_at_ms AS lastAtMs, ${sum} AS recordsChecksum
    FROM topics WHERE name = ? AND ${isWhole}
  `;
  return unlessCorrupt(() => database.prepare<[string], TopicRow>(sql).get(topic)) ?? null;
}

/** Gives a topic's whole records in order, and reports the rest. */
export function* wholeRecords(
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
  let [sum, isSumInDoubt] = [0, false];
  const reportGap = (until: number): void => {
    for (const span of uncovered({ from: next, until }, accepted)) report({ kind: "records", topic, span, key: null });
  };

  for (const record of readableRows(database, topic, { from: next, until: end })) {
    if (record === null) {
      if (!isSumInDoubt) report({ kind: "structure", problem: `part of the table of ${topic} cannot be read` });
      isSumInDoubt = true;
      continue;
    }
    // A flipped bit in a row's header can give a column another type.
    const ofValue = valueChecksum(record.offset, Buffer.isBuffer(record.value) ? record.value : null);
    const checksum = recordChecksum(topic, record, ofValue);
    const isWhole = !hasChecksums || (ofValue === record.ofValue && checksum === record.checksum);
    sum = addChecksum(sum, record.checksum);
    // A changed offset may lie anywhere, and then says nothing about the records around it.
    if (isWhole || record.offset === next) {
      if (isDense && record.offset > next) reportGap(record.offset);
      next = Math.max(next, record.offset + 1);
    }
    if (isWhole) yield { ...record, ofValue, checksum };
    else
      report({
        kind: "records",
        topic,
        span: { from: record.offset, until: record.offset + 1 },
        key: String(record.key),
      });
  }
  if (isDense) reportGap(end);
  else if (isSumInDoubt || (hasChecksums && row && sum !== row.recordsChecksum)) report({ kind: "sum", topic });
}

/** Null stands for a part of the table that SQLite cannot read. The scan goes on behind it. */
function* readableRows(database: Database, topic: Topic, { from, until }: Span): Generator<Row | null> {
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
  const read = () =>
    database
      .prepare<number[], number | null>(sql)
      .pluck()
      .get(...values);
  return unlessCorrupt(read) ?? null;
}
