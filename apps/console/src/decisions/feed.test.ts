import fc from "fast-check";
import { expect, test } from "vitest";
import { ApiError } from "../api/errors.ts";
import { BUFFERED_MAX, countOf, Feed, PAGE, ROWS_MAX } from "./feed.ts";
import { FakeAuditReader } from "./testing/fake-audit-reader.ts";

const shownBy = (feed: Feed) => feed.getState().shown.flatMap(({ events }) => events.map(({ sequence }) => sequence));

async function started(count: number, untilSeconds?: number) {
  const reader = new FakeAuditReader();
  reader.add(count);
  const feed = new Feed(reader, untilSeconds);
  await feed.poll();
  return { reader, feed };
}

const step = fc.oneof(
  fc.integer({ min: 0, max: 99 }),
  fc.constantFrom(100, 101, 1200),
  fc.constantFrom("hold", "release", "show", "older", "older", "older", "gone", "busy"),
);

test("whatever happens, the rows are one bounded range, stay still while frozen, and end at the newest event", async () => {
  const property = fc.asyncProperty(fc.array(step, { minLength: 20, maxLength: 60 }), async (steps) => {
    const { reader, feed } = await started(700);
    let isFrozen = false;
    for (const each of steps) {
      const [before, wasStarting] = [shownBy(feed), feed.getState().after === null];
      if (each === "hold" || each === "release") {
        isFrozen = each === "hold";
        feed.setFrozen(isFrozen);
      } else if (each === "show") feed.showNewest();
      else if (each === "older") await feed.loadOlder();
      else {
        if (typeof each === "number") reader.add(each);
        else reader.failure = new ApiError(each === "gone" ? 410 : 503, each);
        if (!feed.getState().isSuspended) await feed.poll().catch(({ status }) => expect(status).toBe(503));
        if (isFrozen && !wasStarting) expect(shownBy(feed)).toStrictEqual(before);
      }
      const shown = shownBy(feed);
      expect(shown.every((sequence, index) => sequence === shown[0] - index)).toBe(true);
      expect(shown.length).toBeLessThanOrEqual(ROWS_MAX);
      expect(countOf(feed.getState().buffered)).toBeLessThan(BUFFERED_MAX + PAGE);
    }
    reader.failure = null;
    feed.setFrozen(false);
    await feed.poll();
    await feed.poll();
    expect(shownBy(feed)[0]).toBe(reader.events.length);
  });
  await fc.assert(property, { seed: 8, numRuns: 60 });
});

test("a frozen feed counts its buffer, and stops polling at the limit", async () => {
  const { reader, feed } = await started(1);
  feed.setFrozen(true);
  reader.add(7);
  await feed.poll();
  expect([countOf(feed.getState().buffered), feed.getState().isBehind]).toStrictEqual([7, false]);
  reader.add(5000);
  for (let poll = 0; poll < BUFFERED_MAX / PAGE; poll++) await feed.poll();
  expect(feed.getState()).toMatchObject({ isBehind: true, isSuspended: true });
});

test("an event at the end of the period or after it is left out", async () => {
  const { reader, feed } = await started(1, 3);
  reader.add(4);
  await feed.poll();
  expect(shownBy(feed)).toStrictEqual([2, 1]);
});

test("a late verdict's row gives way to the answer that supersedes it, whether it is shown or buffered", async () => {
  const { reader, feed } = await started(2);
  feed.setFrozen(true);
  reader.add(1);
  await feed.poll();
  for (const supersedes of ["event-1", "event-3"]) reader.add(1, { supersedes });
  await feed.poll();
  expect(shownBy(feed)).toStrictEqual([2, 1]);
  feed.setFrozen(false);
  expect(shownBy(feed)).toStrictEqual([5, 4, 2]);
});
