import { chmodSync, mkdirSync, statSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import Sqlite from "better-sqlite3";
import { expect, onTestFinished, test } from "vitest";
import { startChild } from "../testing/child.ts";
import { eventually } from "../testing/eventually.ts";
import { events, range, readAll, record, silent, texts } from "../testing/records.ts";
import { scratchFile } from "../testing/scratch.ts";
import { openDatabase } from "./database.ts";
import { openSqliteLog } from "./log.ts";

function open(file) {
  const log = openSqliteLog({ file, logger: silent });
  onTestFinished(() => log.close());
  return log;
}

test("a second process is refused until the first is killed, and then finds all that was acknowledged", async () => {
  const file = scratchFile();
  const writer = startChild("sqlite-writer.ts", { file });
  await eventually(() => writer.lines.length).toBeGreaterThan(20);
  expect(() => open(file)).toThrow(`cannot open the log ${file}: another process is using it`);

  writer.signal("SIGKILL");
  await writer.exited;
  const stored = texts(await readAll(open(file), events));
  expect(stored.slice(0, writer.lines.length)).toStrictEqual(writer.lines);
});

test("a log that has only been reopened holds the lock too", async () => {
  const file = scratchFile();
  await open(file).close();
  open(file);
  expect(() => open(file)).toThrow("another process is using it");
});

test("the file and its write-ahead log are the owner's alone", async () => {
  const file = scratchFile();
  const modes = () => [file, `${file}-wal`].map((path) => statSync(path).mode & 0o777);
  const log = open(file);
  expect(modes()).toStrictEqual([0o600, 0o600]);
  await log.close();
  chmodSync(file, 0o644);
  await open(file).append(events, [record("a")]);
  expect(modes()).toStrictEqual([0o600, 0o600]);
});

test("SQLite syncs its checkpoints, and leaves the commits to the syncer", () => {
  const database = openDatabase(scratchFile(), silent);
  expect(["journal_mode", "synchronous"].map((name) => database.pragma(name, { simple: true }))).toEqual(["wal", 1]);
  database.close();
});

test("appends of one turn share one commit", async () => {
  const file = scratchFile();
  const log = open(file);
  const walGrowth = async (count) => {
    const before = statSync(`${file}-wal`).size;
    await Promise.all(range(count).map(() => log.append(events, [record("a")])));
    return statSync(`${file}-wal`).size - before;
  };
  const one = await walGrowth(1);
  expect(one).toBeGreaterThan(0);
  expect(await walGrowth(50)).toBe(one);
});

test("a newer format is refused", async () => {
  const file = scratchFile();
  await open(file).close();
  new Sqlite(file).exec("PRAGMA user_version = 3").close();
  expect(() => open(file)).toThrow("a newer Headgate wrote it in format 3, and this one reads 2");
});

test("a file that is no database is named", () => {
  const file = scratchFile();
  mkdirSync(dirname(file));
  writeFileSync(file, "some other program's notes");
  expect(() => open(file)).toThrow(`${file} is damaged: SQLite reports "file is not a database"`);
});
