import { closeSync, openSync, rmSync, writeFileSync, writeSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import Sqlite from "better-sqlite3";
import { expect, test } from "vitest";
import { answerPage } from "./pages.ts";
import { ALL, openWorld, scratchFolder } from "./testing/desk.ts";
import { View } from "./view.ts";

const fileOf = ({ settings }) => join(settings.viewDir, "partition-0.sqlite");

function serve(world) {
  return world.hold((desk) => {
    const view = new View(desk);
    async function ask(query = {}) {
      const asked = { kind: "SearchAudit", filter: ALL, cursor: null, limit: 1000, ...query };
      const answer = await answerPage(view, world.sealer, "acme", asked);
      if (answer.kind !== "AuditFound") return answer;
      const lines = gunzipSync(world.sealer.open("acme", answer.lines)).toString().match(/.+/g) ?? [];
      return { ...answer, sequences: lines.map((line) => JSON.parse(line).sequence) };
    }
    return { jobs: [view.run(desk)], ask };
  });
}

async function indexed(world, count = 3) {
  await world.decide("acme", count);
  const { ask, stop } = await serve(world);
  await ask();
  await stop();
  return world;
}

function alter(world, sql: string) {
  const database = new Sqlite(fileOf(world));
  database.exec(sql).close();
}

test("a view goes on from where it stopped, without reading the past again", async () => {
  const world = await indexed(openWorld());
  await world.decide("acme", 2);
  const [read, readFrom] = [world.log.read.bind(world.log), []];
  world.log.read = (at, options) => {
    if (at.topic === "decisions") readFrom.push(options.from);
    return read(at, options);
  };
  expect((await (await serve(world)).ask()).sequences).toStrictEqual([5, 4, 3, 2, 1]);
  expect([Math.min(...readFrom), world.logged]).toStrictEqual([2, []]);
});

test.each([
  ["another layout", (world) => alter(world, "PRAGMA user_version = 99"), "its layout is version 99"],
  ["no database", (world) => writeFileSync(fileOf(world), "x".repeat(5000)), "not a database"],
  ["a lost table", (world) => alter(world, "DROP TABLE chunks"), "no such table"],
  ["a lost chunk", (world) => alter(world, "DELETE FROM chunks WHERE last_number = 64"), "is not stored"],
  ["a spoilt chunk", (world) => alter(world, "UPDATE chunks SET lines = x'00' WHERE last_number = 64"), "checksum"],
  [
    "a spoilt page",
    (world) => {
      const file = openSync(fileOf(world), "r+");
      writeSync(file, Buffer.alloc(4096, 9), 0, 4096, 4096);
      closeSync(file);
    },
    "malformed",
  ],
])("a view with %s is rebuilt, and the query that met it gets the whole answer", async (_, harm, reason) => {
  const world = await indexed(openWorld(), 100);
  harm(world);
  expect((await (await serve(world)).ask()).sequences).toHaveLength(100);
  expect(world.logged).toStrictEqual([expect.stringContaining(reason)]);
});

test.each([2, 3, 5])("a view of another log is rebuilt from this one, of %i decisions", async (count) => {
  const world = openWorld((await indexed(openWorld())).settings.viewDir);
  await world.decide("acme", count, "another");
  expect((await (await serve(world)).ask()).sequences).toHaveLength(count);
  expect(world.logged).toStrictEqual([expect.stringContaining("its last decision is not in this log")]);
});

test("a view that cannot be opened says so, and comes back by itself", async () => {
  const inTheWay = join(scratchFolder(), "view");
  writeFileSync(inTheWay, "");
  const world = openWorld(inTheWay);
  await world.decide("acme");
  const { ask } = await serve(world);
  expect(await ask()).toMatchObject({ reason: "unavailable", message: expect.stringContaining("cannot be used") });
  rmSync(inTheWay);
  await expect.poll(async () => (await ask()).sequences, { timeout: 20_000 }).toStrictEqual([1]);
});

test("a view that is behind gives no part of an answer, and shows in the metrics", async () => {
  const world = openWorld();
  await world.decide("acme", 3);
  const { ask, feed } = await serve(world);
  await ask();
  const next = feed.next.bind(feed);
  feed.next = (_from, signal) => next(Number.POSITIVE_INFINITY, signal);
  await world.decide("acme", 2);
  await ask();
  await world.decide("acme", 2);

  const { message } = await ask();
  const done = Number(/catching up with the log, and has ([35]) of 7 decisions/.exec(message)[1]);
  expect(await world.metrics.registry.metrics()).toContain(`backlog_decisions{reader="audit-view"} ${7 - done}`);
});

test("what the log no longer keeps is hidden at once, and then removed", async () => {
  const world = await indexed(openWorld(), 100);
  const first = await serve(world);
  world.retainFrom(98);
  expect((await first.ask()).sequences).toStrictEqual([100, 99]);
  await first.stop();
  const second = await serve(world);
  await second.ask();
  await second.stop();
  const database = new Sqlite(fileOf(world));
  expect(database.prepare("SELECT count(*) FROM chunks").pluck().get()).toBe(1);
  database.close();
});

test("a page of large events is cut by size, and an export ends where the log did when it began", async () => {
  const world = openWorld();
  await world.decide("acme", 5, "x".repeat(400_000));
  const { ask } = await serve(world);
  const first = await ask({ kind: "ExportAudit", format: "jsonl" });
  await world.decide("acme");
  const second = await ask({ kind: "ExportAudit", format: "jsonl", cursor: first.next });
  expect([first.sequences, second.sequences, second.next]).toStrictEqual([[1, 2, 3], [4, 5], null]);
});
