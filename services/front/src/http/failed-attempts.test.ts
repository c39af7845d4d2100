import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { limits } from "../limits.ts";
import { FailedAttempts } from "./failed-attempts.ts";

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

function newRig() {
  const lines = [];
  const failures = new FailedAttempts({
    logger: { warn: (fields) => lines.push(fields) },
    metrics: { countFailedAttempt() {} },
    sealer: { digest: (_purpose, text) => text },
  });
  const rig = { lines, answered: 0, fail };
  function fail(count, keyAt = (index) => `guess-${index}`, isGuess = true) {
    for (let index = 0; index < count; index++) {
      const headers = { "x-api-key": keyAt(index) };
      const request = { headers, routeOptions: { config: {}, url: "/x" }, socket: { remoteAddress: "192.0.2.1" } };
      failures.respond(request, isGuess, () => rig.answered++);
    }
  }
  return rig;
}

test("after twenty guesses the answers are delayed by up to a second, until the guessing has stopped", () => {
  const rig = newRig();
  rig.fail(100);
  expect(rig.answered).toBe(20);
  vi.advanceTimersByTime(999);
  expect(rig.answered).toBe(59);
  vi.advanceTimersByTime(30_000);
  rig.fail(1, () => "a typo");
  expect(rig.answered).toBe(101);
});

test("one wrong key that is repeated is not delayed, nor is a caller who is known", () => {
  const rig = newRig();
  rig.fail(100, () => "stale");
  rig.fail(100, undefined, false);
  expect(rig.answered).toBe(200);
});

test("only so many answers are delayed at once", () => {
  const rig = newRig();
  rig.fail(limits.delayedFailuresMax + 500);
  expect(rig.answered).toBe(500);
});

test("the log has the first failure at once, and then a sum every ten seconds", () => {
  const rig = newRig();
  rig.fail(3000);
  vi.advanceTimersByTime(60_000);
  rig.fail(1);
  const latest = { entry: "api", route: "/x", address: "192.0.2.1" };
  expect(rig.lines).toStrictEqual([1, 2999, 1].map((attempts) => ({ attempts, latest })));
});
