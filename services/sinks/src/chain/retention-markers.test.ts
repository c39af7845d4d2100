import { expect, test } from "vitest";
import { Progress } from "../feed/progress.ts";
import { openTestPartition } from "../testing/partition.ts";
import { oldestMarkerSince, RetentionMarkers } from "./retention-markers.ts";

const DAY_MS = 86_400_000;
const { signal } = new AbortController();

/** Adds one decision on each of these days, and gives what the partition's next owner then finds in the log. */
async function marked(days: number[]) {
  const fixture = openTestPartition();
  const [progress, next] = [new Progress(fixture, 0), new Progress(fixture, 0)];
  const markers = new RetentionMarkers({ ...fixture, progress, signal });
  for (const [index, day] of days.entries()) {
    markers.add({ tenant: "acme", sequence: index + 1, events: [{ at: day * 86_400 }] });
    await progress.save();
  }
  await expect.poll(() => progress.readers.length).toBeLessThanOrEqual(100);
  await next.load(signal);
  const since = (day: number, tenant = "acme") => oldestMarkerSince(next, tenant, day * DAY_MS)?.sequence;
  return { since, count: next.readers.length };
}

test("a tenant gets one marker a day", async () => {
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

test("a marker that a wrong clock dated ahead is no more recent than the next", async () => {
  const { since } = await marked([1, 500, 2]);
  expect([since(1.5), since(3)]).toStrictEqual([2, undefined]);
});

test("only the latest hundred markers are kept", async () => {
  const { since, count } = await marked(Array.from({ length: 103 }, (_, index) => index + 1));
  expect([count, since(0)]).toStrictEqual([100, 4]);
});
