import { once } from "node:events";
import { newKeyring } from "@headgate/sealing";
import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { checkSealedRecords } from "./keys.ts";

/** A log of one partition, each read of which gives a batch after each of these waits. Like a real one, it ends when told. */
function logThatWaits(...waitsMs: number[]) {
  return {
    partitionCount: () => 1,
    bounds: async () => ({ start: 0, end: 10 }),
    async *read(_at, { signal }) {
      for (const waitMs of waitsMs) {
        await Promise.race([new Promise((done) => setTimeout(done, waitMs)), once(signal, "abort")]);
        if (signal.aborted) return;
        yield { records: [] };
      }
    },
  };
}

async function check(log) {
  const checking = checkSealedRecords(log, newKeyring(), { registry: undefined, isFull: true });
  const [findings] = await Promise.all([checking, vi.runAllTimersAsync()]);
  return findings;
}

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

test("a partition that falls silent fails the check, and does not pass for one that was read", async () => {
  await expect(check(logThatWaits(1000, 3_600_000))).rejects.toThrow("control[0] gave nothing for 30 s");
});

test("a slow read is waited for, so long as it goes on", async () => {
  expect(await check(logThatWaits(20_000, 20_000, 20_000))).toMatchObject([{ status: "ok" }]);
});
