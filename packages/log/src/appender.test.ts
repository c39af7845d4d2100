import { setImmediate as nextTurn } from "node:timers/promises";
import { expect, test } from "vitest";
import { APPEND_BYTES_MAX, Appender } from "./index.ts";
import { eventually } from "./testing/eventually.ts";
import { decisions, events, record, texts } from "./testing/records.ts";

/** An appender on a log whose appends the test settles. */
function given() {
  const appends = [];
  const append = (to, records) => new Promise((ack, fail) => appends.push({ to, records, ack, fail }));
  const sent = () => appends.map(({ records }) => texts(records));
  return { appender: new Appender({ append, partitionCount: () => 1 }), appends, sent };
}

const outcome = (promise) => promise.then(() => "landed", String);

test("a partition has one append in flight, and what came meanwhile goes when its ack returns", async () => {
  const { appender, appends, sent } = given();
  const first = ["a", "b"].map((text) => appender.append(events, record(text)));
  await nextTurn();
  const second = ["c", "d"].map((text) => appender.append(events, record(text)));
  void appender.append(decisions, record("elsewhere"));
  await nextTurn();
  expect(sent()).toStrictEqual([["a", "b"], ["elsewhere"]]);

  appends[0].ack(0);
  await Promise.all(first);
  expect(sent().at(-1)).toStrictEqual(["c", "d"]);
  expect(await Promise.race([...second, nextTurn("waiting")])).toBe("waiting");
});

test("a batch is about a mebibyte, or one larger record", async () => {
  const { appender, appends } = given();
  for (const kib of [400, 400, 400, 3000, 1])
    void appender.append(events, { key: "", value: Buffer.alloc(kib * 1024) });
  for (const index of [0, 1, 2, 3]) {
    await nextTurn();
    appends[index].ack(0);
  }
  const sizes = appends.map(({ records }) => records.map(({ value }) => value.length / 1024));
  expect(sizes).toStrictEqual([[400, 400], [400], [3000], [1]]);
});

test("after a failure it tries again in order, without the records that were given up", async () => {
  const { appender, appends, sent } = given();
  const signal = { aborted: false };
  const outcomes = [appender.append(events, record("a")), appender.append(events, record("b"), signal)].map(outcome);
  await nextTurn();
  const queued = appender.append(events, record("c"), signal).catch((error) => error.cause);
  outcomes.push(outcome(appender.append(events, record("d"), { aborted: false })));
  signal.aborted = true;
  appends[0].fail("down");

  await eventually(sent).toStrictEqual([
    ["a", "b"],
    ["a", "d"],
  ]);
  appends[1].ack(0);
  expect(await Promise.all(outcomes)).toStrictEqual(["landed", "Error: gave up appending to tool-events[0]", "landed"]);
  expect(await queued).toBe("down");
});

test("a record that can never be appended is refused, and holds up no other", async () => {
  const { appender, sent } = given();
  const huge = { key: "k", value: Buffer.alloc(APPEND_BYTES_MAX) };
  await expect(appender.append(events, huge)).rejects.toThrow("may carry 16777216 bytes");
  await expect(appender.append({ ...events, partition: 1 }, record("a"))).rejects.toThrow("there is no tool-events[1]");
  void appender.append(events, record("b"));
  await nextTurn();
  expect(sent()).toStrictEqual([["b"]]);
});

test("close rejects what waits, lets an append in flight land, and retries nothing", async () => {
  const { appender, appends } = given();
  const outcomes = [appender.append(events, record("a")), appender.append(decisions, record("b"))].map(outcome);
  await nextTurn();
  outcomes.push(outcome(appender.append(events, record("waiting"))));
  appender.close();
  outcomes.push(outcome(appender.append(events, record("late"))));
  appends[0].ack(0);
  appends[1].fail("down");
  expect(await Promise.all(outcomes)).toStrictEqual(["landed", ...Array(3).fill("Error: the appender is closed")]);
  expect(appends).toHaveLength(2);
});
