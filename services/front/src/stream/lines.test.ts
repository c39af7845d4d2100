import { Registry } from "prom-client";
import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { createMetrics } from "../metrics.ts";
import { Lines } from "./lines.ts";

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

const TERMS = { room: 10, waitMsMax: 500, refusal: "Too many" };

/** The tenant "loud" has all its room in use, by one piece of work, and then sends these weights. */
function given(weights) {
  const partition = { decided: 0 };
  const lines = new Lines(
    TERMS,
    () => partition.decided,
    createMetrics(new Registry(), () => 0, 0),
  );
  const [entered, unfinished] = [[], []];
  function send(name, weight = 1, tenant = "loud") {
    const work = () => {
      entered.push(name);
      return new Promise((resolve, reject) => unfinished.push({ resolve, reject }));
    };
    lines.inTurn(tenant, weight, work).catch(() => {});
  }
  send("first", 50);
  for (const [n, weight] of weights.entries()) send(n, weight);
  return {
    lines,
    entered,
    send,
    /** Ends the oldest work. */
    async finish(how = "resolve") {
      unfinished.shift()[how]();
      await vi.advanceTimersByTimeAsync(0);
    },
    /** The partition decides for other tenants meanwhile. */
    async passBusily(ms) {
      for (let passed = 0; passed < ms; passed += 100) {
        partition.decided += 1;
        await vi.advanceTimersByTimeAsync(100);
      }
    },
  };
}

test("work that ends, well or badly, lets in what has waited longest, until the room is full", async () => {
  const { entered, finish } = given([4, 5, 6, 1]);
  expect(entered).toStrictEqual(["first"]);
  await finish();
  expect(entered).toStrictEqual(["first", 0, 1, 2]);
  await finish("reject");
  expect(entered).toStrictEqual(["first", 0, 1, 2]);
  await finish();
  expect(entered).toStrictEqual(["first", 0, 1, 2, 3]);
});

test("a long line refuses its own tenant's next call, and nobody else's, until it has gone", async () => {
  const { lines, entered, send, finish, passBusily } = given([1, 1]);
  await passBusily(TERMS.waitMsMax);
  lines.refuseIfLong("loud");
  await passBusily(100);
  expect(() => lines.refuseIfLong("loud")).toThrow(expect.objectContaining({ statusCode: 429 }));
  lines.refuseIfLong("quiet");
  send("other", 1, "quiet");
  expect(entered).toStrictEqual(["first", "other"]);
  await finish();
  lines.refuseIfLong("loud");
  await passBusily(100);
  expect(vi.getTimerCount()).toBe(0);
});

test("a partition that is slow, but at work, is no outage", async () => {
  const { entered, passBusily } = given([1, 1]);
  await passBusily(10_000);
  expect(entered).toStrictEqual(["first"]);
});

test("in an outage nobody is kept in line, or refused", async () => {
  const { lines, entered, send, passBusily } = given([1, 1]);
  await passBusily(100);
  for (let step = 0; step < 20; step++) {
    lines.refuseIfLong("loud");
    send("later");
    await vi.advanceTimersByTimeAsync(100);
  }
  expect(entered).toHaveLength(23);
});
