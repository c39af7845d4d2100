import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { Backpressure, CALL_QUEUE, TenantQueue } from "./backpressure.ts";

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

const LIMITS = { capacity: 10, waitMsMax: 500, refusal: "Too many" };
const metrics = { countOverload() {} };

/** One piece of work fills the queue's capacity, and then work of these weights arrives. */
function given(weights) {
  const partition = { decided: 0 };
  const queue = new TenantQueue(LIMITS, () => partition.decided, metrics);
  const [started, unfinished] = [[], []];
  function send(name, weight = 1) {
    const work = () => {
      started.push(name);
      return new Promise((resolve, reject) => unfinished.push({ resolve, reject }));
    };
    queue.run(weight, work).catch(() => {});
  }
  send("first", 50);
  for (const [n, weight] of weights.entries()) send(n, weight);
  return {
    queue,
    started,
    send,
    /** Ends the oldest work. */
    async finish(how = "resolve") {
      unfinished.shift()[how]();
      await vi.advanceTimersByTimeAsync(0);
    },
    /** Lets time pass, in which the partition decides for other tenants. */
    async passBusily(ms) {
      for (let passed = 0; passed < ms; passed += 100) {
        partition.decided += 1;
        await vi.advanceTimersByTimeAsync(100);
      }
    },
  };
}

test("work that ends, well or badly, starts what has waited longest, up to the capacity", async () => {
  const { started, finish } = given([4, 5, 6, 1]);
  expect(started).toStrictEqual(["first"]);
  await finish();
  expect(started).toStrictEqual(["first", 0, 1, 2]);
  await finish("reject");
  expect(started).toStrictEqual(["first", 0, 1, 2]);
  await finish();
  expect(started).toStrictEqual(["first", 0, 1, 2, 3]);
});

test("a long queue refuses the next call until it has emptied", async () => {
  const { queue, finish, passBusily } = given([1, 1]);
  await passBusily(LIMITS.waitMsMax);
  queue.refuseIfLong();
  await passBusily(100);
  expect(() => queue.refuseIfLong()).toThrow(expect.objectContaining({ statusCode: 429 }));
  await finish();
  queue.refuseIfLong();
  await passBusily(100);
  expect(vi.getTimerCount()).toBe(0);
});

test("a tenant's long queue of calls stops neither its outputs nor another tenant's calls", async () => {
  const backpressure = new Backpressure({ partitionCount: () => 1 }, metrics);
  for (let count = 0; count <= CALL_QUEUE.capacity; count++)
    void backpressure.runCall("loud", () => new Promise(() => {}));
  for (let passed = 0; passed <= CALL_QUEUE.waitMsMax; passed += 100) {
    backpressure.countDecision(0, { outcome: { kind: "CallJudged" } });
    await vi.advanceTimersByTimeAsync(100);
  }
  expect(() => backpressure.runCall("loud", async () => "ran")).toThrow(expect.objectContaining({ statusCode: 429 }));
  expect(await backpressure.runCall("quiet", async () => "ran")).toBe("ran");
  expect(await backpressure.runOutput("loud", 10, async () => "ran")).toBe("ran");
});

test("a partition that is slow, but at work, is no outage", async () => {
  const { started, passBusily } = given([1, 1]);
  await passBusily(10_000);
  expect(started).toStrictEqual(["first"]);
});

test("in an outage nobody is kept waiting, or refused", async () => {
  const { queue, started, send, passBusily } = given([1, 1]);
  await passBusily(100);
  for (let step = 0; step < 20; step++) {
    queue.refuseIfLong();
    send("later");
    await vi.advanceTimersByTimeAsync(100);
  }
  expect(started).toHaveLength(23);
});
