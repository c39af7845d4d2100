import { expect, test } from "vitest";
import { Progress } from "../progress.ts";
import { openWorld } from "../store/testing/desk.ts";
import { DailyMarks, oldestMarkSince } from "./daily-marks.ts";

const DAY_MS = 86_400_000;
const { signal } = new AbortController();

/** Notes one decision on each of these days, and gives what the partition's next holder then finds in the log. */
async function marked(days: number[]) {
  const world = openWorld();
  const [progress, next] = [new Progress(world, 0), new Progress(world, 0)];
  const marks = new DailyMarks({ ...world, progress, signal });
  for (const [index, day] of days.entries()) {
    marks.note({ tenant: "acme", sequence: index + 1, events: [{ at: day * 86_400 }] });
    await progress.save();
  }
  await expect.poll(() => progress.readers.length).toBeLessThanOrEqual(100);
  await next.load(signal);
  const since = (day: number, tenant = "acme") => oldestMarkSince(next, tenant, day * DAY_MS)?.sequence;
  return { since, count: next.readers.length };
}

test("a tenant gets one mark a day", async () => {
  const { since, count } = await marked([1, 1.5, 2, 2.9, 5]);
  expect([count, since(0), since(1.2), since(3), since(6), since(0, "other")]).toStrictEqual([
    3,
    1,
    3,
    5,
    undefined,
    undefined,
  ]);
});

test("a mark that a wrong clock dated ahead is no more recent than the next", async () => {
  const { since } = await marked([1, 500, 2]);
  expect([since(1.5), since(3)]).toStrictEqual([2, undefined]);
});

test("only the latest hundred marks are kept", async () => {
  const { since, count } = await marked(Array.from({ length: 103 }, (_, index) => index + 1));
  expect([count, since(0)]).toStrictEqual([100, 4]);
});
