import { setTimeout } from "node:timers/promises";
import { beforeEach, expect, test, vi } from "vitest";
import { Backoff } from "./backoff.ts";

vi.mock("node:timers/promises", () => ({ setTimeout: vi.fn(async () => {}) }));
beforeEach(() => void vi.mocked(setTimeout).mockClear());

const { signal } = new AbortController();
const delays = () => vi.mocked(setTimeout).mock.calls.map(([ms]) => ms);

test("the delay doubles up to its limit, and starts again after a reset", async () => {
  const backoff = new Backoff({ minMs: 100, maxMs: 350 });
  for (let attempt = 0; attempt < 4; attempt++) await backoff.wait(signal);
  backoff.reset();
  await backoff.wait(signal);
  expect(delays()).toStrictEqual([100, 200, 350, 350, 100]);
});

test("jitter shortens a delay, but never below what the receiver asked for", async () => {
  vi.spyOn(Math, "random").mockReturnValue(0.5);
  const backoff = new Backoff({ minMs: 100, maxMs: 1000, jitter: 0.5 });
  await backoff.wait(signal);
  await backoff.wait(signal, 180);
  expect(delays()).toStrictEqual([75, 180]);
});
