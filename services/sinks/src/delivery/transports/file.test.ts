import {
  appendFileSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  truncateSync,
} from "node:fs";
import { open } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { sampleEvents } from "@headgate/audit/testing";
import { expect, onTestFinished, test, vi } from "vitest";
import { all, HOSTILE_TEXT, kindsOf, numbered, opened } from "./testing/sending.ts";

function started(name = "audit.jsonl") {
  const folder = mkdtempSync(join(tmpdir(), "headgate-file-sink-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const path = join(folder, name);
  const newSink = (file = "audit") => opened({ type: "file", file }, { sinkFiles: new Map([["audit", path]]) });
  return { folder, path, newSink, sink: newSink() };
}

const linesOf = (path) => readFileSync(path, "utf8").split("\n").slice(0, -1);
const idsIn = (path) => linesOf(path).map((line) => JSON.parse(line).id);

/** Stands in for the sync of every open file, until the test ends. */
async function onSync(folder, instead) {
  const handle = await open(folder);
  const spy = vi.spyOn(Object.getPrototypeOf(handle), "datasync").mockImplementation(instead);
  onTestFinished(() => spy.mockRestore());
  await handle.close();
}

test("each event is one line of a file that only its owner can read", async () => {
  const { path, sink } = started();
  const events = [...sampleEvents(), ...numbered(1, () => ({ message: HOSTILE_TEXT }))];
  expect(kindsOf(await sink.send(events))).toStrictEqual(all(events, "delivered"));
  expect(linesOf(path).map((line) => JSON.parse(line))).toEqual(events);
  expect(statSync(path).mode & 0o777).toBe(0o600);
});

test("it follows a rotation by renaming or by truncating", async () => {
  const { path, sink } = started();
  const [first, second, third] = numbered(3);
  await sink.send([first]);
  renameSync(path, `${path}.1`);
  await sink.send([second]);
  expect([idsIn(`${path}.1`), idsIn(path)]).toStrictEqual([["e-0"], ["e-1"]]);
  truncateSync(path);
  await sink.send([third]);
  expect(idsIn(path)).toStrictEqual(["e-2"]);
});

test("a torn last line spoils no other", async () => {
  const { path, sink } = started();
  appendFileSync(path, '{"id":"to');
  const events = numbered(1);
  await sink.send(events);
  expect(linesOf(path)).toStrictEqual(['{"id":"to', JSON.stringify(events[0])]);
});

test("sinks that share a file keep their lines whole", async () => {
  const { path, newSink } = started();
  const events = numbered(300, () => ({ message: "x".repeat(5000) }));
  await Promise.all([1, 2, 3, 4].map(() => newSink().send(events)));
  expect(idsIn(path)).toHaveLength(1200);
});

test("an event is not delivered if the sync fails", async () => {
  const { folder, sink } = started();
  await onSync(folder, () => Promise.reject(Object.assign(new Error(folder), { code: "EIO" })));
  expect(await sink.send(numbered(1))).toStrictEqual([{ kind: "deferred", reason: "cannot write audit: EIO" }]);
});

test("an event is not delivered to a file that is deleted meanwhile", async () => {
  const { folder, path, sink } = started();
  await onSync(folder, async () => rmSync(path));
  const reason = "cannot write audit: it was deleted meanwhile";
  expect(await sink.send(numbered(1))).toStrictEqual([{ kind: "deferred", reason }]);
});

test("a missing folder defers without giving the path away, until it is made", async () => {
  const { folder, sink } = started("later/audit.jsonl");
  expect(await sink.send(numbered(1))).toStrictEqual([{ kind: "deferred", reason: "cannot write audit: ENOENT" }]);
  mkdirSync(join(folder, "later"));
  expect(await sink.send(numbered(1))).toStrictEqual([{ kind: "delivered" }]);
});

test("a name that the operator has not given defers", async () => {
  const reason = "other is not a name in the server's HEADGATE_SINK_FILES";
  expect(await started().newSink("other").send(numbered(1))).toStrictEqual([{ kind: "deferred", reason }]);
});
