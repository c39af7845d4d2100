import {
  copyFileSync,
  existsSync,
  mkdirSync,
  readFileSync,
  rmSync,
  statSync,
  truncateSync,
  writeFileSync,
} from "node:fs";
import { dirname } from "node:path";
import Sqlite from "better-sqlite3";
import fc from "fast-check";
import { describe, expect, onTestFinished, test } from "vitest";
import { events, range, readAll, record, silent, texts } from "../testing/records.ts";
import { scratchFile } from "../testing/scratch.ts";
import { inspectSqliteLog } from "./inspection.ts";
import { openSqliteLog } from "./log.ts";
import { salvageSqliteLog } from "./salvage.ts";

const control = { topic: "control", partition: 0 };
const [EVENTS, CONTROL] = ['"records:tool-events"', '"records:control"'];

function open(file, options = {}) {
  const log = openSqliteLog({ file, logger: silent, ...options });
  onTestFinished(() => log.close());
  return log;
}

async function fill(log) {
  for (const number of range(5)) {
    await log.append(events, [{ key: "k", value: Buffer.from(`event ${number}`), headers: { offset: `${number}` } }]);
    await log.append(control, [{ key: `key ${number}`, value: number === 3 ? null : Buffer.from(`state ${number}`) }]);
  }
}

async function closedLog(sql = "") {
  const file = scratchFile();
  const log = open(file);
  await fill(log);
  await log.close();
  new Sqlite(file).exec(sql).close();
  return file;
}

/** The files as kill -9 would leave them, with every commit still in the write-ahead log. */
async function crashedLog() {
  const [live, file] = [await closedLog(), scratchFile()];
  await open(live).append(events, [record("late")]);
  mkdirSync(dirname(file));
  for (const suffix of ["", "-wal", "-shm", "-end"])
    if (existsSync(live + suffix)) copyFileSync(live + suffix, file + suffix);
  return file;
}

function flip(file, at, bit = 0) {
  const bytes = readFileSync(file);
  bytes[at < 0 ? bytes.length + at : at] ^= 1 << bit;
  writeFileSync(file, bytes);
}

function repair(file) {
  const salvage = salvageSqliteLog(file);
  return openSqliteLog({ file: salvage.file, logger: silent })
    .close()
    .then(() => salvage.replaceOriginal())
    .finally(salvage.close);
}

test.each([
  ["a value", `UPDATE ${CONTROL} SET value = x'00' WHERE offset = 1`, 'control at offset 1: changed (key "key 1")'],
  ["a value that became a tombstone", `UPDATE ${CONTROL} SET value = NULL WHERE offset = 1`, "control at offset 1"],
  ["a key", `UPDATE ${CONTROL} SET key = 'key 9' WHERE offset = 1`, "control at offset 1: changed"],
  ["a header", `UPDATE ${EVENTS} SET headers = '{"offset":"3"}' WHERE offset = 2`, "tool-events at offset 2: changed"],
  ["a time", `UPDATE ${EVENTS} SET appended_at_ms = 1 WHERE offset = 2`, "tool-events at offset 2: changed"],
  ["an offset", `UPDATE ${CONTROL} SET offset = 64 WHERE offset = 1`, "control has lost a record"],
  ["a lost event", `DELETE FROM ${EVENTS} WHERE offset = 2`, "tool-events at offset 2: missing"],
  ["the last events", `DELETE FROM ${EVENTS} WHERE offset > 2`, "tool-events at offsets 3 to 4: missing"],
  ["a lost tombstone", `DELETE FROM ${CONTROL} WHERE offset = 3`, "control has lost a record"],
  [
    "the log's time",
    "UPDATE topics SET last_appended_at_ms = 1 WHERE name = 'control'",
    "where control starts and ends",
  ],
])("%s: the log is refused, also by an inspection, and opens once it is repaired", async (_, sql, problem) => {
  const file = await closedLog(sql);
  expect(() => open(file)).toThrow(`${file} is damaged: `);
  expect(() => open(file)).toThrow(problem);
  const inspection = inspectSqliteLog(file);
  expect(inspection.findProblems(true).join()).toContain(problem);
  inspection.close();

  const kept = await repair(file);
  expect(() => open(kept)).toThrow(problem);
  const log = open(file);
  expect(texts(await readAll(log, events)).slice(0, 2)).toStrictEqual(["event 0", "event 1"]);
  expect(await log.append(events, [record("next")])).toBe(5);
});

test("a flipped bit anywhere in the file's contents is refused, or changes no record", async () => {
  const file = await closedLog();
  const contents = async (log) => [await readAll(log, events), await readAll(log, control)];
  const first = open(file);
  const expected = await contents(first);
  await first.close();
  const [whole, end] = [readFileSync(file), readFileSync(`${file}-end`)];
  // The pages that hold the records and the bounds, without their unused middles.
  const pages = ["event 0", "state 0", "dead-letters"].map((text) => whole.lastIndexOf(text) >> 12);
  const places = [1, ...pages]
    .flatMap((page) => range(4096).map((at) => page * 4096 + at))
    .filter((at) => whole[at] !== 0);
  let refused = 0;
  for (const [at, bit] of fc.sample(fc.tuple(fc.constantFrom(...places), fc.nat(7)), { seed: 1, numRuns: 120 })) {
    for (const suffix of ["-wal", "-shm"]) rmSync(file + suffix, { force: true });
    writeFileSync(file, whole);
    writeFileSync(`${file}-end`, end);
    flip(file, at, bit);
    let log: ReturnType<typeof open>;
    try {
      log = open(file);
    } catch (error) {
      expect(error.message, `bit ${bit} of byte ${at}`).toContain(`${file} is damaged`);
      refused += 1;
      continue;
    }
    expect(await contents(log), `bit ${bit} of byte ${at}`).toStrictEqual(expected);
    await log.close();
  }
  expect(refused).toBeGreaterThan(60);
});

test("a key that a flipped bit turned from text into a blob is refused, and repaired", async () => {
  const file = await closedLog();
  // SQLite's codes for the types of an event's time, size, key and headers. Text has an odd code, and a blob an even one.
  flip(file, readFileSync(file).indexOf(Buffer.from([5, 1, 15, 41])) + 2);
  expect(() => open(file)).toThrow('changed (key "k")');
  await repair(file);
  expect(await readAll(open(file), events)).toHaveLength(4);
});

test("no key, header or value is taken for damage", async () => {
  const file = scratchFile();
  const text = fc.string({ unit: fc.constantFrom("a", "1", " ", '"', "\\", "\0", "é", "\ud83d", "\ude00", "\n") });
  const value = fc.option(fc.uint8Array().map((bytes) => Buffer.from(bytes)));
  const any = fc.record({ key: text, value, headers: fc.dictionary(text, text) }, { requiredKeys: ["key", "value"] });
  const records = fc.sample(any, { seed: 1, numRuns: 300 });
  const log = open(file);
  await log.append(control, records);
  await log.close();
  expect((await readAll(open(file), control)).map((each) => each.value)).toStrictEqual(
    records.map((each) => each.value),
  );
});

test("the records behind a broken page are salvaged", async () => {
  const file = scratchFile();
  const log = open(file);
  await log.append(
    events,
    range(100).map((number) => record(`event ${number} `.padEnd(500))),
  );
  await log.close();
  const bytes = readFileSync(file);
  const page = (bytes.indexOf("event 50 ") >> 12) << 12;
  writeFileSync(file, bytes.fill(0, page, page + 4096));
  expect(() => open(file)).toThrow(/tool-events at offsets \d+ to \d+: missing or unreadable/);
  await repair(file);
  const offsets = (await readAll(open(file), events)).map(({ offset }) => offset);
  expect([offsets.length > 90, offsets.includes(50), offsets.at(-1)]).toStrictEqual([true, false, 99]);
});

test("a record too old for the check at the start is refused when it is read", async () => {
  const file = scratchFile();
  const first = open(file);
  await first.append(
    events,
    range(20_010).map(() => ({ key: "k", value: Buffer.from("a") })),
  );
  await first.close();
  new Sqlite(file)
    .exec(`UPDATE ${EVENTS} SET value = x'62' WHERE offset = 1; DELETE FROM ${EVENTS} WHERE offset = 5`)
    .close();
  const told = [];
  const log = open(file, { onDamage: ({ problems }) => told.push(...problems) });
  const span = (from) => ({ from, until: 9, signal: new AbortController().signal });
  const firstOf = (batches) => batches[Symbol.asyncIterator]().next();
  await expect(firstOf(log.read(events, span(0)))).rejects.toThrow("is damaged");
  await expect(firstOf(log.readPacked(events, span(0), { key: "k", isFenced: false }))).rejects.toThrow("is damaged");
  await expect(firstOf(log.read(events, span(2)))).rejects.toThrow("is damaged");
  const [changed, missing] = ["tool-events at offset 1: changed", "tool-events at offset 5: missing"];
  expect(told).toStrictEqual([changed, changed, missing]);

  const inspection = inspectSqliteLog(file);
  onTestFinished(inspection.close);
  expect([false, true].map((isFull) => inspection.findProblems(isFull).length)).toStrictEqual([0, 2]);
});

describe("after a crash", () => {
  test.each([
    ["has a flipped bit", (wal) => flip(wal, -100)],
    ["has a flipped bit in its header", (wal) => flip(wal, 17)],
    ["is cut short", (wal) => truncateSync(wal, statSync(wal).size - 1)],
    ["is gone", (wal) => rmSync(wal)],
  ])("a write-ahead log that %s is refused at each start, until a whole one is put back", async (_, harm) => {
    const file = await crashedLog();
    const whole = readFileSync(`${file}-wal`);
    harm(`${file}-wal`);
    for (const _attempt of range(2)) expect(() => open(file)).toThrow("are gone (1 of tool-events): log.sqlite-wal is");
    writeFileSync(`${file}-wal`, whole);
    expect(texts(await readAll(open(file), events)).at(-1)).toBe("late");
  });

  test("a log that is gone or empty is not begun anew", async () => {
    const file = await closedLog();
    rmSync(file);
    expect(() => open(file)).toThrow("are gone (5 of tool-events, 5 of control)");
    writeFileSync(file, "");
    expect(() => open(file)).toThrow("are gone (5 of tool-events, 5 of control)");
  });

  test("an end file that cannot be read is named", async () => {
    const file = await crashedLog();
    truncateSync(`${file}-end`, 20);
    expect(() => open(file)).toThrow("log.sqlite-end, which says how far the log must reach, cannot be read");
  });

  test.each([
    ["nothing else has happened", () => {}],
    ["a power cut left the end file behind", async (file) => copyFileSync(`${await closedLog()}-end`, `${file}-end`)],
    ["a power cut tore a write to the end file", (file) => flip(`${file}-end`, 30)],
    ["a power cut tore a commit that nobody heard of", (file) => writeFileSync(`${file}-wal`, "torn", { flag: "a" })],
    [
      "a backup holds only the log and its write-ahead log",
      (file) => ["-end", "-shm"].map((end) => rmSync(file + end)),
    ],
  ])("the log opens whole if %s", async (_, change) => {
    const file = await crashedLog();
    await change(file);
    expect(texts(await readAll(open(file), events)).at(-1)).toBe("late");
  });
});
