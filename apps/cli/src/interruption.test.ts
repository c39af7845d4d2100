import { afterEach, expect, test, vi } from "vitest";
import { interruptibly } from "./interruption.ts";

afterEach(() => vi.useRealTimers());

const others = process.listenerCount("SIGINT");
/** With no listener, the signal ends the process. */
const isCaught = () => process.listenerCount("SIGINT") > others;

test("a Ctrl-C that npm repeats is ignored, and one a second later is not", async () => {
  vi.useFakeTimers();
  await interruptibly(async (interrupted) => {
    process.emit("SIGINT");
    process.emit("SIGINT");
    vi.advanceTimersByTime(999);
    expect([interrupted.aborted, isCaught()]).toStrictEqual([true, true]);
    vi.advanceTimersByTime(1);
    expect(isCaught()).toBe(false);
  });
});

test("work that has ended no longer catches it", async () => {
  expect([await interruptibly(async () => isCaught()), isCaught()]).toStrictEqual([true, false]);
});
