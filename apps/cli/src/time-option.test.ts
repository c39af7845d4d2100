import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { parseTime } from "./time-option.ts";

beforeEach(() => vi.useFakeTimers({ now: new Date("2026-03-10T12:00:00Z") }));
afterEach(() => vi.useRealTimers());

test.each([
  ["90m", "2026-03-10T10:30:00.000Z"],
  ["1.5h", "2026-03-10T10:30:00.000Z"],
  [" 7 d", "2026-03-03T12:00:00.000Z"],
  ["9999w", "1970-01-01T00:00:00.000Z"],
  ["2026-03-01", "2026-03-01T00:00:00.000Z"],
  ["2026-03-01 09:30", "2026-03-01T09:30:00.000Z"],
  ["2026-03-01t09:30:15.25z", "2026-03-01T09:30:15.250Z"],
  ["2026-03-01T09:30-05:00", "2026-03-01T14:30:00.000Z"],
  ["1772357400", "2026-03-01T09:30:00.000Z"],
])("%j is %s", (text, expected) => {
  expect(new Date(parseTime(text)).toISOString()).toBe(expected);
});

test.each(["", "7", "2026", "3M", "yesterday", "2026-02-30", "03/01/2026", "1772357400000"])(
  "%j is refused",
  (text) => {
    expect(() => parseTime(text)).toThrow("A time is like 24h");
  },
);
