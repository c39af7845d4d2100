import { jumpFakeDate, letFakeTimePass } from "@headgate/clock/testing";
import Sqlite from "better-sqlite3";
import fc from "fast-check";
import { afterEach, beforeEach, expect, onTestFinished, test, vi } from "vitest";
import { OffsetOutOfRange } from "../port.ts";
import { collect, events, lineage, never, range, readAll, record, silent, texts } from "../testing/records.ts";
import { scratchFile } from "../testing/scratch.ts";
import { openSqliteLog } from "./log.ts";

const DAY_MS = 86_400_000;

beforeEach(() => {
  vi.useFakeTimers({ toFake: ["Date", "setTimeout", "clearTimeout"] });
  letFakeTimePass();
});
afterEach(() => void vi.useRealTimers());

function open(file = scratchFile()) {
  const log = openSqliteLog({ file, logger: silent });
  onTestFinished(() => log.close());
  return log;
}

/** Lets time pass, and then the cleaner run until it has nothing to do. */
function cleanAfter(ms) {
  vi.setSystemTime(Date.now() + ms);
  vi.advanceTimersByTime(31_000);
}

function fold(records) {
  const state = new Map(records.map(({ key, value }) => [key, value?.toString()]));
  return Object.fromEntries([...state].filter(([, value]) => value !== undefined));
}

test("each topic loses the records that are older than its own retention", async () => {
  const log = open();
  const outputs = { topic: "tool-outputs", partition: 0 };
  for (const to of [events, outputs]) await log.append(to, [record("old")]);
  cleanAfter(0.6 * DAY_MS);
  await log.append(outputs, [record("new")]);
  cleanAfter(0.6 * DAY_MS);

  expect(texts(await readAll(log, events))).toStrictEqual(["old"]);
  expect(texts(await readAll(log, outputs))).toStrictEqual(["new"]);
  await expect(readAll(log, outputs, 0)).rejects.toThrow(OffsetOutOfRange);
});

test("offsets are not used again after retention empties a topic, nor after a restart", async () => {
  const file = scratchFile();
  const log = open(file);
  await log.append(events, [record("a"), record("b")]);
  cleanAfter(91 * DAY_MS);
  await log.close();

  const reopened = open(file);
  expect(await reopened.bounds(events)).toStrictEqual({ start: 2, end: 2 });
  expect(await reopened.append(events, [record("c")])).toBe(2);
});

test.each([
  ["records", Array(1200).fill(record("a")), [500, 1000, 1200]],
  ["bytes", Array(5).fill({ key: "", value: Buffer.alloc(2 * 1024 * 1024) }), [2, 4, 5]],
])("a step of cleaning is bounded in %s", async (_, records, starts) => {
  const log = open();
  await log.append(events, records);
  vi.setSystemTime(Date.now() + 91 * DAY_MS);
  for (const start of starts) {
    vi.advanceTimersToNextTimer();
    expect((await log.bounds(events)).start).toBe(start);
  }
});

test("append times do not go back with the clock", async () => {
  const log = open();
  const startMs = Date.now();
  await log.append(events, [record("a")]);
  jumpFakeDate(-DAY_MS);
  await log.append(events, [record("b")]);
  expect((await readAll(log, events)).map(({ appendedAtMs }) => appendedAtMs)).toStrictEqual([startMs, startMs]);
});

test.each([
  ["35 seconds", 35_000],
  ["ten hours", 10 * 3_600_000],
])("a clock that is 100 days ahead for %s deletes nothing, and is not remembered", async (_, forMs) => {
  const log = open();
  await log.append(events, [record("old")]);
  jumpFakeDate(100 * DAY_MS);
  await log.append(events, [record("during")]);
  cleanAfter(forMs - 31_000);
  cleanAfter(0);
  jumpFakeDate(0);
  await log.append(events, [record("after")]);

  const kept = await readAll(log, events);
  expect([texts(kept), kept.at(-1).appendedAtMs]).toStrictEqual([["old", "during", "after"], Date.now()]);
});

test("a log that was left with future times takes the right time, and cleans those records with the next", async () => {
  const file = scratchFile();
  const startMs = Date.now();
  vi.setSystemTime(startMs + 1000 * DAY_MS);
  const ahead = open(file);
  await ahead.append(events, [record("a"), record("b")]);
  await ahead.close();
  // The first release has no such table.
  new Sqlite(file).exec("DROP TABLE clock").close();

  vi.setSystemTime(startMs);
  const log = open(file);
  await log.append(events, [record("c")]);
  cleanAfter(89 * DAY_MS);
  const kept = await readAll(log, events);
  expect([texts(kept), kept.at(-1).appendedAtMs]).toStrictEqual([["a", "b", "c"], startMs]);
  cleanAfter(2 * DAY_MS);
  expect(await log.bounds(events)).toStrictEqual({ start: 3, end: 3 });
});

test("compaction waits a minute, keeps each key's last record, and drops a tombstone after a day", async () => {
  const log = open();
  const offsets = async () => (await readAll(log, lineage)).map(({ offset }) => offset);
  await log.append(lineage, [record("1", "a"), record("1", "b"), record("2", "a"), record(null, "b")]);
  cleanAfter(0);
  expect(await offsets()).toStrictEqual([0, 1, 2, 3]);
  cleanAfter(60_000);
  expect(await offsets()).toStrictEqual([2, 3]);
  cleanAfter(DAY_MS);
  expect(await offsets()).toStrictEqual([2]);

  expect(await log.bounds(lineage)).toStrictEqual({ start: 0, end: 4 });
  const tail = await collect(log.read(lineage, { from: 3, until: 4, signal: never }));
  expect(tail).toStrictEqual([{ records: [], nextOffset: 4 }]);
});

test("a reader ends with the right fold, whatever is written and cleaned while it reads", async () => {
  // A padding record ends a batch, which gives the reader places to stop.
  const padding = { key: "padding", value: Buffer.alloc(1024 * 1024, " ") };
  const write = fc.tuple(fc.option(fc.nat(99).map(String), { freq: 3 }), fc.constantFrom("a", "b", "c"));
  const writes = fc.array(
    write.map(([text, key]) => record(text, key)),
    { minLength: 1, maxLength: 4 },
  );
  const withoutPadding = (records) => records.filter(({ key }) => key !== padding.key);

  const property = fc.asyncProperty(
    fc.array(writes, { minLength: 2, maxLength: 3 }),
    writes,
    async (before, during) => {
      const log = open();
      for (const records of before) await log.append(lineage, [...records, padding]);
      const seen = [];
      for await (const batch of log.read(lineage, { from: 0, until: (await log.bounds(lineage)).end, signal: never })) {
        seen.push(...batch.records);
        await log.append(lineage, during);
        cleanAfter(2 * DAY_MS);
      }
      expect(fold(withoutPadding(seen))).toStrictEqual(fold(before.flat()));

      cleanAfter(2 * DAY_MS);
      const kept = withoutPadding(await readAll(log, lineage));
      const expected = fold([...before.flat(), ...during]);
      expect([fold(kept), kept.length]).toStrictEqual([expected, Object.keys(expected).length]);
      await log.close();
    },
  );
  await fc.assert(property, { seed: 1, numRuns: 25 });
});

test("a long catch-up lets other work run", async () => {
  const log = open();
  await log.append(
    events,
    range(10_000).map(() => record("a")),
  );
  let turned = false;
  setImmediate(() => {
    turned = true;
  });
  await readAll(log, events);
  expect(turned).toBe(true);
});

// This comes last, because the thread's clock keeps the new time.
test("a clock that stays 100 days ahead for a day is believed", async () => {
  const log = open();
  await log.append(events, [record("old")]);
  jumpFakeDate(100 * DAY_MS);
  cleanAfter(0);
  cleanAfter(DAY_MS);
  expect(await log.bounds(events)).toStrictEqual({ start: 1, end: 1 });
});
