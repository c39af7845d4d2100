import os from "node:os";
import { vi } from "vitest";
import { Clock } from "../clock.ts";

/** A machine whose time a test moves. `nowMs` is the true time, and the system clock is wrong by `errorMs`. */
export function fakeMachine(nowMs: number) {
  const machine = {
    nowMs,
    errorMs: 0,
    /** The clock of a process that starts now. */
    newClock() {
      const clock = new Clock({ systemMs: () => machine.nowMs + machine.errorMs, uptimeMs: () => machine.nowMs });
      clock.nowMs();
      return clock;
    },
  };
  return machine;
}

let errorMs = 0;

/** Call it after `vi.useFakeTimers`. From then on, moving the fake date counts as time that passes. */
export function letFakeTimePass() {
  errorMs = 0;
  vi.spyOn(os, "uptime").mockImplementation(() => (Date.now() - errorMs) / 1000);
}

/** Makes the fake date wrong by this much, while no time passes. Zero puts it right again. */
export function jumpFakeDate(toMs: number) {
  vi.setSystemTime(Date.now() - errorMs + toMs);
  errorMs = toMs;
}
