import { describe, expect, test } from "vitest";
import { confirmedMsOf, LogTime } from "./log-time.ts";
import { fakeMachine } from "./testing/index.ts";

const START_MS = 1_800_000_000_000;
const MINUTE_MS = 60_000;
const HOUR_MS = 60 * MINUTE_MS;
const DAY_MS = 24 * HOUR_MS;

/** A process that starts on a log whose last record is `downMs` old, with a system clock that is wrong by `errorMs`. */
function start({ downMs = 0, errorMs = 0, unconfirmedMs = 0 } = {}) {
  const machine = Object.assign(fakeMachine(START_MS), { errorMs });
  const logged = [];
  const logger = { warn: ({ seconds }, message) => logged.push([seconds, message]) };
  const time = new LogTime(machine.newClock(), { atMs: START_MS - downMs, unconfirmedMs }, logger);
  /** How far the time and the confirmed time are from the true one. */
  const errors = (moment = time.now()) => [moment.atMs - machine.nowMs, confirmedMsOf(moment) - machine.nowMs];
  return {
    logged,
    errors,
    jump(toMs: number) {
      machine.errorMs = toMs;
      return errors();
    },
    pass(ms: number) {
      machine.nowMs += ms;
      return errors();
    },
    /** A record arrives `ms` later, from a broker whose clock is wrong by `brokerErrorMs`. */
    record(brokerErrorMs: number, ms = 0, hasWaited = false) {
      machine.nowMs += ms;
      return errors(time.ofRecord(machine.nowMs + brokerErrorMs, hasWaited));
    },
  };
}

describe("while a process runs", () => {
  test("a short jump is ignored and logged", () => {
    const { jump, pass, logged } = start();
    expect([jump(2 * HOUR_MS), pass(59_000), jump(0)]).toStrictEqual(Array(3).fill([0, 0]));
    expect(logged).toStrictEqual([
      [7200, "the system clock has jumped, and is ignored unless the change lasts"],
      [0, "the system clock has come back"],
    ]);
  });

  test("a longer jump ahead is followed but not confirmed, and is left as soon as it ends", () => {
    const { jump, pass } = start();
    jump(2 * HOUR_MS);
    expect([pass(MINUTE_MS), pass(58 * MINUTE_MS)]).toStrictEqual(Array(2).fill([2 * HOUR_MS, 0]));
    expect(jump(0)).toStrictEqual([0, 0]);
  });

  test.each([
    [2 * HOUR_MS, HOUR_MS],
    [50 * DAY_MS, 12 * HOUR_MS],
    [1000 * DAY_MS, DAY_MS],
  ])("a lasting correction of %d ms is confirmed after %d ms", (byMs, waitMs) => {
    const { jump, pass } = start();
    jump(byMs);
    expect(pass(waitMs - 1000)).toStrictEqual([byMs, 0]);
    expect(pass(1000)).toStrictEqual([byMs, byMs]);
  });

  test("a jump back is ignored for an hour, in which time still passes", () => {
    const { jump, pass } = start();
    expect([jump(-DAY_MS), pass(HOUR_MS - 1000)]).toStrictEqual(Array(2).fill([0, 0]));
    expect(pass(1000)).toStrictEqual([-DAY_MS, -DAY_MS]);
  });

  test("a suspend counts at once", () => {
    expect(start().pass(100 * DAY_MS)).toStrictEqual([0, 0]);
  });
});

describe("at a start", () => {
  test("downtime counts at once for grants, and is confirmed after an hour", () => {
    const { errors, pass } = start({ downMs: DAY_MS });
    expect([errors(), pass(HOUR_MS - 1000), pass(1000)]).toStrictEqual([
      [0, -DAY_MS],
      [0, -DAY_MS],
      [0, 0],
    ]);
  });

  test("a clock that is ahead confirms nothing, and its correction is followed at once", () => {
    const { errors, jump } = start({ errorMs: 100 * DAY_MS });
    expect([errors(), jump(0)]).toStrictEqual([
      [100 * DAY_MS, 0],
      [0, 0],
    ]);
  });

  test("a clock that is behind the log does not take it back, and its correction is followed at once", () => {
    const { errors, pass, jump } = start({ downMs: HOUR_MS, errorMs: -1000 * DAY_MS });
    expect([errors(), pass(MINUTE_MS)]).toStrictEqual(Array(2).fill([-HOUR_MS, -HOUR_MS]));
    expect(jump(0)).toStrictEqual([0, -HOUR_MS]);
  });

  test("a log that was stopped during a jump, or that the first release left in the future, takes the right time", () => {
    expect(start({ downMs: -DAY_MS, unconfirmedMs: DAY_MS }).errors()).toStrictEqual([0, 0]);
    expect(start({ downMs: -DAY_MS, unconfirmedMs: null }).errors()).toStrictEqual([0, 0]);
  });
});

describe("with a broker", () => {
  test.each([100 * DAY_MS, -100 * DAY_MS])(
    "whose clock is wrong by %d ms, ours counts however long that lasts",
    (ms) => {
      const { record, logged } = start();
      expect([record(ms), record(ms, 10 * DAY_MS), record(0)]).toStrictEqual(Array(3).fill([0, 0]));
      expect(logged.map(([seconds]) => seconds)).toStrictEqual([ms / 1000, 0]);
    },
  );

  test.each([100 * DAY_MS, -100 * DAY_MS])("and our clock wrong by %d ms, the broker's counts", (errorMs) => {
    const { record } = start({ errorMs });
    expect([record(0), record(0, 10 * DAY_MS)]).toStrictEqual(Array(2).fill([0, 0]));
  });

  test("a record that waited for a decider keeps its own time", () => {
    const { record } = start({ downMs: 10 * MINUTE_MS });
    expect(record(-10 * MINUTE_MS - 29_000, 30_000, true)).toStrictEqual(Array(2).fill(-10 * MINUTE_MS - 29_000));
  });
});
