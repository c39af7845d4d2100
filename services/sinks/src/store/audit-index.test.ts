import { closeSync, openSync, rmSync, writeFileSync, writeSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import Sqlite from "better-sqlite3";
import { expect, test } from "vitest";
import { ALL, openTestPartition, scratchFolder } from "../testing/partition.ts";
import { AuditIndex } from "./audit-index.ts";
import { answerPage } from "./pages.ts";

const fileOf = ({ settings }) => join(settings.indexDir, "partition-0.sqlite");

function serve(fixture) {
  return fixture.claim((context) => {
    const auditIndex = new AuditIndex(context);
    async function ask(query = {}) {
      const asked = { kind: "SearchAudit", filter: ALL, cursor: null, limit: 1000, ...query };
      const answer = await answerPage(auditIndex, fixture.sealer, "acme", asked);
      if (answer.kind !== "AuditFound") return answer;
      const lines = gunzipSync(fixture.sealer.open("acme", answer.lines)).toString().match(/.+/g) ?? [];
      return { ...answer, sequences: lines.map((line) => JSON.parse(line).sequence) };
    }
    return { jobs: [auditIndex.run(context)], ask };
  });
}

async function indexed(fixture, count = 3) {
  await fixture.decide("acme", count);
  const { ask, stop } = await serve(fixture);
  await ask();
  await stop();
  return fixture;
}

function alter(fixture, sql: string) {
  const database = new Sqlite(fileOf(fixture));
  database.exec(sql).close();
}

test("an index goes on from where it stopped, without reading the past again", async () => {
  const fixture = await indexed(openTestPartition());
  await fixture.decide("acme", 2);
  const [read, readFrom] = [fixture.log.read.bind(fixture.log), []];
  fixture.log.read = (at, options) => {
    if (at.topic === "decisions") readFrom.push(options.from);
    return read(at, options);
  };
  expect((await (await serve(fixture)).ask()).sequences).toStrictEqual([5, 4, 3, 2, 1]);
  expect([Math.min(...readFrom), fixture.logged]).toStrictEqual([2, []]);
});

test.each([
  ["another layout", (fixture) => alter(fixture, "PRAGMA user_version = 99"), "its layout is version 99"],
  ["no database", (fixture) => writeFileSync(fileOf(fixture), "x".repeat(5000)), "not a database"],
  ["a lost table", (fixture) => alter(fixture, "DROP TABLE chunks"), "no such table"],
  ["a lost chunk", (fixture) => alter(fixture, "DELETE FROM chunks WHERE last_number = 64"), "is not stored"],
  ["a spoilt chunk", (fixture) => alter(fixture, "UPDATE chunks SET lines = x'00' WHERE last_number = 64"), "checksum"],
  [
    "a spoilt page",
    (fixture) => {
      const file = openSync(fileOf(fixture), "r+");
      writeSync(file, Buffer.alloc(4096, 9), 0, 4096, 4096);
      closeSync(file);
    },
    "malformed",
  ],
])("an index with %s is rebuilt, and the query that met it gets the whole answer", async (_, harm, reason) => {
  const fixture = await indexed(openTestPartition(), 100);
  harm(fixture);
  expect((await (await serve(fixture)).ask()).sequences).toHaveLength(100);
  expect(fixture.logged).toStrictEqual([expect.stringContaining(reason)]);
});

test.each([2, 3, 5])("an index of another log is rebuilt from this one, of %i decisions", async (count) => {
  const fixture = openTestPartition((await indexed(openTestPartition())).settings.indexDir);
  await fixture.decide("acme", count, "another");
  expect((await (await serve(fixture)).ask()).sequences).toHaveLength(count);
  expect(fixture.logged).toStrictEqual([expect.stringContaining("its last decision is not in this log")]);
});

test("an index that cannot be opened says so, and comes back by itself", async () => {
  const inTheWay = join(scratchFolder(), "index");
  writeFileSync(inTheWay, "");
  const fixture = openTestPartition(inTheWay);
  await fixture.decide("acme");
  const { ask } = await serve(fixture);
  expect(await ask()).toMatchObject({ reason: "unavailable", message: expect.stringContaining("cannot be used") });
  rmSync(inTheWay);
  await expect.poll(async () => (await ask()).sequences, { timeout: 20_000 }).toStrictEqual([1]);
});

test("an index that is behind gives no part of an answer, and shows in the metrics", async () => {
  const fixture = openTestPartition();
  await fixture.decide("acme", 3);
  const { ask, feed } = await serve(fixture);
  await ask();
  const next = feed.next.bind(feed);
  feed.next = (_from, signal) => next(Number.POSITIVE_INFINITY, signal);
  await fixture.decide("acme", 2);
  await ask();
  await fixture.decide("acme", 2);

  const { message } = await ask();
  const done = Number(/catching up with the log, and has ([35]) of 7 decisions/.exec(message)[1]);
  expect(await fixture.metrics.registry.metrics()).toContain(`backlog_decisions{reader="audit-view"} ${7 - done}`);
});

test("what the log no longer keeps is hidden at once, and then removed", async () => {
  const fixture = await indexed(openTestPartition(), 100);
  const first = await serve(fixture);
  fixture.retainFrom(98);
  expect((await first.ask()).sequences).toStrictEqual([100, 99]);
  await first.stop();
  const second = await serve(fixture);
  await second.ask();
  await second.stop();
  const database = new Sqlite(fileOf(fixture));
  expect(database.prepare("SELECT count(*) FROM chunks").pluck().get()).toBe(1);
  database.close();
});

test("a page of large events is cut by size, and an export ends where the log did when it began", async () => {
  const fixture = openTestPartition();
  await fixture.decide("acme", 5, "x".repeat(400_000));
  const { ask } = await serve(fixture);
  const first = await ask({ kind: "ExportAudit", format: "jsonl" });
  await fixture.decide("acme");
  const second = await ask({ kind: "ExportAudit", format: "jsonl", cursor: first.next });
  expect([first.sequences, second.sequences, second.next]).toStrictEqual([[1, 2, 3], [4, 5], null]);
});
