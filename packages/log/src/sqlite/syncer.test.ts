import { fdatasync, fstatSync, statSync, symlinkSync } from "node:fs";
import { pino } from "pino";
import { expect, onTestFinished, test, vi } from "vitest";
import { readAll, record, texts } from "../testing/records.ts";
import { scratchFile } from "../testing/scratch.ts";
import { openSqliteLog } from "./log.ts";

// A stand-in for a disk that is slow or broken.
vi.mock("node:fs", async (original) => ({ ...(await original()), fdatasync: vi.fn() }));

const events = { topic: "tool-events", partition: 0 };

function given(file = scratchFile()) {
  const logged = [];
  const log = openSqliteLog({ file, logger: pino({}, { write: (line) => logged.push(JSON.parse(line)) }) });
  onTestFinished(() => log.close());
  const nextSync = () => new Promise((resolve) => fdatasync.mockImplementationOnce((...args) => resolve(args)));
  return { file, log, logged, nextSync };
}

test("nobody hears of a record until the write-ahead file is synced", async () => {
  const { file, log, nextSync } = given();
  const stop = new AbortController();
  onTestFinished(() => stop.abort());
  const heard = [];
  const reading = log.read(events, { from: 0, signal: stop.signal })[Symbol.asyncIterator]().next();
  const both = [reading, log.append(events, [record("a")])].map((each) => each.then(() => heard.push(each)));
  const [descriptor, finish] = await nextSync();
  expect(fstatSync(descriptor).ino).toBe(statSync(`${file}-wal`).ino);
  expect([await log.bounds(events), await readAll(log, events), heard]).toStrictEqual([{ start: 0, end: 0 }, [], []]);
  finish(null);
  await Promise.all(both);
  expect(texts((await reading).value.records)).toStrictEqual(["a"]);
});

test("after a sync has failed, no append succeeds, and the cause is logged once", async () => {
  const { log, logged, nextSync } = given();
  const first = log.append(events, [record("a")]);
  (await nextSync())[1](new Error("EIO"));
  await expect(first).rejects.toThrow("(EIO): fix the disk, and restart");
  await expect(log.append(events, [record("b")])).rejects.toThrow("fix the disk");
  expect(await log.bounds(events)).toStrictEqual({ start: 0, end: 0 });
  expect(logged.map(({ err }) => err.message)).toStrictEqual([expect.stringContaining("fix the disk")]);
});

test("behind a link, the file that is synced is the one that SQLite writes", async () => {
  const target = scratchFile();
  const link = `${target}.link`;
  await given(target).log.close();
  symlinkSync(target, link);
  const { log, nextSync } = given(link);
  const appended = log.append(events, [record("a")]);
  const [descriptor, finish] = await nextSync();
  expect(fstatSync(descriptor).ino).toBe(statSync(`${target}-wal`).ino);
  finish(null);
  expect(await appended).toBe(0);
});
