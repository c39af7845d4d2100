import { mkdirSync } from "node:fs";
import { dirname } from "node:path";
import { TOPICS } from "@headgate/schemas";
import Sqlite from "better-sqlite3";
import { expect, onTestFinished, test } from "vitest";
import { startChild } from "../testing/child.ts";
import { events, readAll, record, silent, texts } from "../testing/records.ts";
import { scratchFile } from "../testing/scratch.ts";
import { inspectSqliteLog } from "./inspection.ts";
import { openSqliteLog } from "./log.ts";

const control = { topic: "control", partition: 0 };
const COUNT = 12_000;

/** The tables as format 1 laid them out, with more records than one step of the migration takes. */
function logOfFormat1() {
  const file = scratchFile();
  mkdirSync(dirname(file));
  const database = new Sqlite(file).exec(`
    PRAGMA journal_mode = WAL;
    CREATE TABLE topics (name TEXT PRIMARY KEY, start_offset INTEGER NOT NULL DEFAULT 0,
      end_offset INTEGER NOT NULL DEFAULT 0, compacted_until INTEGER NOT NULL DEFAULT 0,
      last_appended_at_ms INTEGER NOT NULL DEFAULT 0) STRICT, WITHOUT ROWID;
    CREATE TABLE group_offsets (group_name TEXT, topic TEXT, next_offset INTEGER NOT NULL,
      PRIMARY KEY (group_name, topic)) STRICT, WITHOUT ROWID;
    PRAGMA user_version = 1;
  `);
  for (const topic of TOPICS) {
    const count = ["tool-events", "control"].includes(topic) ? COUNT : 0;
    database.exec(`
      CREATE TABLE "records:${topic}" (offset INTEGER PRIMARY KEY, appended_at_ms INTEGER NOT NULL,
        bytes INTEGER NOT NULL, key TEXT NOT NULL, headers TEXT, value BLOB) STRICT;
      INSERT INTO topics (name, end_offset) VALUES ('${topic}', ${count});
      WITH RECURSIVE numbers (n) AS (SELECT 0 UNION ALL SELECT n + 1 FROM numbers LIMIT ${count})
      INSERT INTO "records:${topic}" SELECT n, ${Date.now()}, 9, 'key ' || n, NULL, CAST(n AS BLOB) FROM numbers;
    `);
  }
  database.exec(`DELETE FROM "records:control" WHERE offset % 2 = 1`).close();
  return file;
}

function inspected(file) {
  const inspection = inspectSqliteLog(file);
  const found = { hasChecksums: inspection.hasChecksums, problems: inspection.findProblems(true) };
  inspection.close();
  return found;
}

test("a log of format 1 opens whole, though its migration is killed twice, and is then checked like any other", async () => {
  const file = logOfFormat1();
  for (const killAtRecord of [1, 8000]) {
    await startChild("killed-migration.ts", { file, killAtRecord }).exited;
    expect(inspected(file)).toStrictEqual({ hasChecksums: false, problems: [] });
  }
  const log = openSqliteLog({ file, logger: silent });
  onTestFinished(() => log.close());
  const numbers = Array.from({ length: COUNT }, (_, number) => String(number));
  expect(texts(await readAll(log, events))).toStrictEqual(numbers);
  expect(texts(await readAll(log, control))).toStrictEqual(numbers.filter((number) => number % 2 === 0));
  expect(await log.append(control, [record("next")])).toBe(COUNT);
  await log.close();
  expect(inspected(file)).toStrictEqual({ hasChecksums: true, problems: [] });

  new Sqlite(file).exec(`UPDATE "records:control" SET value = x'00' WHERE offset = 2`).close();
  expect(() => openSqliteLog({ file, logger: silent })).toThrow("control at offset 2: changed");
});

test("a log of format 1 that has lost a record is refused, and left in its format", () => {
  const file = logOfFormat1();
  new Sqlite(file).exec(`DELETE FROM "records:tool-events" WHERE offset = 7`).close();
  expect(() => openSqliteLog({ file, logger: silent })).toThrow("tool-events at offset 7: missing");
  expect(inspected(file).hasChecksums).toBe(false);
});
