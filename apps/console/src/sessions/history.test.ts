import { expect, test } from "vitest";
import { ApiError } from "../api/errors.ts";
import { TestTrail } from "../decisions/testing/trail.ts";
import { History } from "./history.ts";

const sequences = (history: History) => history.read().entries.map(({ sequence }) => sequence);
const down = (newest: number, length: number) => Array.from({ length }, (_, index) => newest - index);

test("older pages and new events meet with no gap, also after a failure between events and records", async () => {
  const trail = new TestTrail();
  let isDown = false;
  const history = new History(trail, async () => (isDown ? Promise.reject(new ApiError(503, "Down")) : []));
  trail.add(2500);
  await history.round();
  trail.add(2100);
  isDown = true;
  await expect(history.round()).rejects.toThrow("Down");
  isDown = false;
  await Promise.all([history.loadOlder(), history.round()]);
  expect(sequences(history)).toStrictEqual(down(4600, 4600));
  expect(history.read()).toMatchObject({ before: null, isCut: false });
});

test("past the limit it keeps the newest, and says so", async () => {
  const trail = new TestTrail();
  const history = new History(trail, async () => [], 1500);
  trail.add(9000);
  await history.round();
  await history.loadOlder();
  expect(history.read()).toMatchObject({ before: null, isCut: true });
  trail.add(10);
  await history.round();
  expect(sequences(history)).toStrictEqual(down(9010, 1500));
});

test("it starts again when its cursor is gone", async () => {
  const trail = new TestTrail();
  const history = new History(trail, async () => []);
  trail.add(3);
  await history.round();
  trail.failure = new ApiError(410, "Gone");
  trail.events.shift();
  await history.round();
  await history.round();
  expect(sequences(history)).toStrictEqual([3, 2]);
});

test("a late verdict gives way to the answer that supersedes it", async () => {
  const trail = new TestTrail();
  const history = new History(trail, async () => []);
  trail.add(2);
  await history.round();
  trail.add(1, { supersedes: "event-1" });
  await history.round();
  expect(sequences(history)).toStrictEqual([3, 2]);
});
