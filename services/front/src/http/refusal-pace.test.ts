import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { limits } from "../limits.ts";
import { RefusalPace } from "./refusal-pace.ts";

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

function given() {
  const pace = new RefusalPace();
  const sent = { loud: 0, quiet: 0 };
  const connections = { loud: {}, quiet: {} };
  function refuse(tenant, count, connection = connections[tenant]) {
    for (let each = 0; each < count; each++) pace.answer(tenant, connection, () => sent[tenant]++);
  }
  return { sent, refuse };
}

test("only a tenant's refusals past the rate are held, and all are sent in the end", () => {
  const { sent, refuse } = given();
  refuse("loud", limits.promptRefusalsMax + 50);
  refuse("quiet", 1);
  vi.advanceTimersByTime(499);
  expect(sent).toStrictEqual({ loud: limits.promptRefusalsMax, quiet: 1 });
  vi.advanceTimersByTime(1001);
  refuse("loud", 1);
  expect(sent.loud).toBe(limits.promptRefusalsMax + 51);
});

test("a connection that is new, or has waited, is refused at once whatever the rate", () => {
  const { sent, refuse } = given();
  const patient = {};
  refuse("loud", 1, patient);
  vi.advanceTimersByTime(1000);
  refuse("loud", limits.promptRefusalsMax + 50);
  refuse("loud", 1, patient);
  refuse("loud", 1, {});
  expect(sent.loud).toBe(limits.promptRefusalsMax + 3);
});

test("no more are held than the limit", () => {
  const { sent, refuse } = given();
  refuse("loud", limits.promptRefusalsMax + limits.heldRefusalsMax + 7);
  expect(sent.loud).toBe(limits.promptRefusalsMax + 7);
});
