import { Registry } from "prom-client";
import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { limits } from "../limits.ts";
import { createMetrics } from "../metrics.ts";
import { Lines } from "./lines.ts";

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

/** The tenant "loud" has all its room in use, and that many calls waiting. */
function given(waiting) {
  const lines = new Lines(createMetrics(new Registry(), () => 0, 0));
  const entered = [];
  for (let call = 0; call < limits.judgingMax; call++) expect(lines.enter("loud")).toBeNull();
  for (let call = 0; call < waiting; call++) void lines.enter("loud").then(() => entered.push(call));
  async function decideSlowly(calls) {
    for (let call = 0; call < calls; call++) {
      lines.leave("loud", true);
      await vi.advanceTimersByTimeAsync(100);
    }
  }
  return { lines, entered, decideSlowly };
}

test("each decision lets in the call that has waited longest", async () => {
  const { entered, decideSlowly } = given(10);
  await decideSlowly(3);
  expect(entered).toStrictEqual([0, 1, 2]);
});

test("a long line refuses its own tenant's next call, and nobody else's, until it has gone", async () => {
  const { lines, decideSlowly } = given(10);
  await decideSlowly(limits.lineWaitMsMax / 100);
  lines.refuseIfLong("loud");
  await decideSlowly(1);
  expect(() => lines.enter("loud")).toThrow(expect.objectContaining({ statusCode: 429 }));
  expect(lines.enter("quiet")).toBeNull();
  await decideSlowly(5);
  expect(lines.enter("loud")).toBeNull();
  expect(vi.getTimerCount()).toBe(0);
});

test("in an outage nobody is kept in line, or refused, though calls time out", async () => {
  const { lines, entered } = given(10);
  for (let step = 0; step < 20; step++) {
    lines.leave("loud", false);
    void lines.enter("loud")?.then(() => entered.push("later"));
    await vi.advanceTimersByTimeAsync(100);
  }
  await vi.advanceTimersByTimeAsync(200);
  expect(entered).toHaveLength(30);
});
