import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { limits } from "../limits.ts";
import { RefusalThrottle } from "./response-delays.ts";

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

function given() {
  const throttle = new RefusalThrottle();
  const sent = { loud: 0, quiet: 0 };
  const connections = { loud: {}, quiet: {} };
  function refuse(tenant, count, connection = connections[tenant]) {
    for (let each = 0; each < count; each++) throttle.respond(tenant, connection, () => sent[tenant]++);
  }
  return { sent, refuse };
}

test("only a tenant's refusals past the rate are delayed, and all are sent in the end", () => {
  const { sent, refuse } = given();
  refuse("loud", limits.undelayedRefusalsMax + 50);
  refuse("quiet", 1);
  vi.advanceTimersByTime(499);
  expect(sent).toStrictEqual({ loud: limits.undelayedRefusalsMax, quiet: 1 });
  vi.advanceTimersByTime(1001);
  refuse("loud", 1);
  expect(sent.loud).toBe(limits.undelayedRefusalsMax + 51);
});

test("a connection that is new, or has waited, is refused at once whatever the rate", () => {
  const { sent, refuse } = given();
  const patient = {};
  refuse("loud", 1, patient);
  vi.advanceTimersByTime(1000);
  refuse("loud", limits.undelayedRefusalsMax + 50);
  refuse("loud", 1, patient);
  refuse("loud", 1, {});
  expect(sent.loud).toBe(limits.undelayedRefusalsMax + 3);
});

test("no more are delayed than the limit", () => {
  const { sent, refuse } = given();
  refuse("loud", limits.undelayedRefusalsMax + limits.delayedRefusalsMax + 7);
  expect(sent.loud).toBe(limits.undelayedRefusalsMax + 7);
});
