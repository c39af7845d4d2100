import fc from "fast-check";
import { expect, test } from "vitest";
import { ApiError } from "../api/errors.ts";
import { countOf, Feed, PAGE, ROWS_MAX, WAITING_MAX } from "./feed.ts";
import { TestTrail } from "./testing/trail.ts";

const shownBy = (feed: Feed) => feed.read().shown.flatMap(({ events }) => events.map(({ sequence }) => sequence));

async function started(count: number, untilSeconds?: number) {
  const trail = new TestTrail();
  trail.add(count);
  const feed = new Feed(trail, untilSeconds);
  await feed.round();
  return { trail, feed };
}

const step = fc.oneof(
  fc.integer({ min: 0, max: 99 }),
  fc.constantFrom(100, 101, 1200),
  fc.constantFrom("hold", "release", "show", "older", "older", "older", "gone", "busy"),
);

test("whatever happens, the rows are one bounded stretch, hold still when told to, and end at the newest event", async () => {
  const property = fc.asyncProperty(fc.array(step, { minLength: 20, maxLength: 60 }), async (steps) => {
    const { trail, feed } = await started(700);
    let isHeld = false;
    for (const each of steps) {
      const [before, wasStarting] = [shownBy(feed), feed.read().after === null];
      if (each === "hold" || each === "release") {
        isHeld = each === "hold";
        feed.hold(isHeld);
      } else if (each === "show") feed.showNewest();
      else if (each === "older") await feed.loadOlder();
      else {
        if (typeof each === "number") trail.add(each);
        else trail.failure = new ApiError(each === "gone" ? 410 : 503, each);
        if (!feed.read().isParked) await feed.round().catch(({ status }) => expect(status).toBe(503));
        if (isHeld && !wasStarting) expect(shownBy(feed)).toStrictEqual(before);
      }
      const shown = shownBy(feed);
      expect(shown.every((sequence, index) => sequence === shown[0] - index)).toBe(true);
      expect(shown.length).toBeLessThanOrEqual(ROWS_MAX);
      expect(countOf(feed.read().waiting)).toBeLessThan(WAITING_MAX + PAGE);
    }
    trail.failure = null;
    feed.hold(false);
    await feed.round();
    await feed.round();
    expect(shownBy(feed)[0]).toBe(trail.events.length);
  });
  await fc.assert(property, { seed: 8, numRuns: 60 });
});

test("a held feed counts what waits, and stops asking at the limit", async () => {
  const { trail, feed } = await started(1);
  feed.hold(true);
  trail.add(7);
  await feed.round();
  expect([countOf(feed.read().waiting), feed.read().isBehind]).toStrictEqual([7, false]);
  trail.add(5000);
  for (let round = 0; round < WAITING_MAX / PAGE; round++) await feed.round();
  expect(feed.read()).toMatchObject({ isBehind: true, isParked: true });
});

test("an event at the end of the period or after it is left out", async () => {
  const { trail, feed } = await started(1, 3);
  trail.add(4);
  await feed.round();
  expect(shownBy(feed)).toStrictEqual([2, 1]);
});

test("a late verdict's row gives way to the answer that supersedes it, whether it is shown or waiting", async () => {
  const { trail, feed } = await started(2);
  feed.hold(true);
  trail.add(1);
  await feed.round();
  for (const supersedes of ["event-1", "event-3"]) trail.add(1, { supersedes });
  await feed.round();
  expect(shownBy(feed)).toStrictEqual([2, 1]);
  feed.hold(false);
  expect(shownBy(feed)).toStrictEqual([5, 4, 2]);
});
