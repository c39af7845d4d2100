import { setImmediate as nextTurn, setTimeout as sleep } from "node:timers/promises";
import { expect, onTestFinished, test, vi } from "vitest";
import { Claims } from "./claims.ts";
import { silent } from "./testing/records.ts";

vi.mock("node:timers/promises", async (original) => ({ ...(await original()), setTimeout: vi.fn(async () => {}) }));

test("a partition that comes back waits for its earlier work to end", async () => {
  const finishers = [];
  const claims = new Claims(() => new Promise((finish) => finishers.push(finish)), {}, silent);
  claims.assign([0]);
  await nextTurn();
  claims.assign([]);
  claims.assign([0]);
  await nextTurn();
  expect(finishers).toHaveLength(1);
  finishers[0]();
  await nextTurn();
  expect(finishers).toHaveLength(2);
});

test("progress that could not be stored is stored the next time", async () => {
  const tries = [];
  const save = async ([{ offset }]) => {
    if (tries.push(offset) === 1) throw new Error("down");
  };
  const claims = new Claims(async (claim) => claim.commit(4), { save }, silent);
  claims.assign([0]);
  await nextTurn();
  for (const _ of [1, 2, 3]) await claims.saveProgress();
  expect(tries).toStrictEqual([4, 4]);
});

test.each([
  ["at once", 0, [250, 500, 1000, 1000, 1000, 1000]],
  ["only after it has waited for Kafka", 2000, [250, 250, 250, 250, 250, 250]],
])("work that keeps failing %s is back within a second of the outage's end", async (_, takesMs, pausesMs) => {
  vi.useFakeTimers({ toFake: ["performance"] });
  onTestFinished(() => void vi.useRealTimers());
  const { calls } = vi.mocked(sleep).mockClear().mock;
  const work = async () => {
    vi.advanceTimersByTime(takesMs);
    if (calls.length < pausesMs.length) throw new Error("down");
  };
  new Claims(work, {}, silent).assign([0]);
  await nextTurn();
  expect(calls.map(([pauseMs]) => pauseMs)).toStrictEqual(pausesMs);
});
