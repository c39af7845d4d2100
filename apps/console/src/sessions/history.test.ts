import { expect, test } from "vitest";
import { ApiError } from "../api/errors.ts";
import { FakeAuditReader } from "../decisions/testing/fake-audit-reader.ts";
import { History } from "./history.ts";

const sequences = (history: History) => history.getState().entries.map(({ sequence }) => sequence);
const down = (newest: number, length: number) => Array.from({ length }, (_, index) => newest - index);

test("older pages and new events meet with no gap, also after a failure between events and records", async () => {
  const reader = new FakeAuditReader();
  let isDown = false;
  const history = new History(reader, async () => (isDown ? Promise.reject(new ApiError(503, "Down")) : []));
  reader.add(2500);
  await history.poll();
  reader.add(2100);
  isDown = true;
  await expect(history.poll()).rejects.toThrow("Down");
  isDown = false;
  await Promise.all([history.loadOlder(), history.poll()]);
  expect(sequences(history)).toStrictEqual(down(4600, 4600));
  expect(history.getState()).toMatchObject({ before: null, isTruncated: false });
});

test("past the limit it keeps the newest, and says so", async () => {
  const reader = new FakeAuditReader();
  const history = new History(reader, async () => [], 1500);
  reader.add(9000);
  await history.poll();
  await history.loadOlder();
  expect(history.getState()).toMatchObject({ before: null, isTruncated: true });
  reader.add(10);
  await history.poll();
  expect(sequences(history)).toStrictEqual(down(9010, 1500));
});

test("it starts again when its cursor is gone", async () => {
  const reader = new FakeAuditReader();
  const history = new History(reader, async () => []);
  reader.add(3);
  await history.poll();
  reader.failure = new ApiError(410, "Gone");
  reader.events.shift();
  await history.poll();
  await history.poll();
  expect(sequences(history)).toStrictEqual([3, 2]);
});

test("a late verdict gives way to the answer that supersedes it", async () => {
  const reader = new FakeAuditReader();
  const history = new History(reader, async () => []);
  reader.add(2);
  await history.poll();
  reader.add(1, { supersedes: "event-1" });
  await history.poll();
  expect(sequences(history)).toStrictEqual([3, 2]);
});
