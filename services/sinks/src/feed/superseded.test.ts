import { appendAt, OffsetOutOfRange } from "@headgate/log";
import { eventually } from "@headgate/log/testing";
import { tenantKey } from "@headgate/schemas";
import { expect, onTestFinished, test, vi } from "vitest";
import { given } from "../../../../packages/engine/src/testing/driver.ts";
import { degraded, publish, read } from "../../../../packages/engine/src/testing/steps.ts";
import { Subscriber } from "../delivery/subscriber.ts";
import { AuditIndex } from "../store/audit-index.ts";
import { summaryOf } from "../store/summary.ts";
import { ALL, DECISIONS, openTestPartition, scratchFolder } from "../testing/partition.ts";
import { LOOK_AHEAD_OFFSETS } from "./call-index.ts";

const [allowed, blocked, answered] = given(read(), publish(), degraded(publish(), { sender: "x", number: 1 }, true))
  .history.slice(-3)
  .map(({ decision }) => decision);
const call = (number: number, sender = "front") => ({ sender, number });

/** A block of this call. Its front waits for it until so many milliseconds from now. */
const verdict = (cause, leftMs: number | null = null) => ({
  ...blocked,
  cause,
  atMs: Date.now(),
  outcome: { ...blocked.outcome, deadlineMs: leftMs === null ? null : Date.now() + leftMs },
});
/** As an earlier version recorded it, with no verdict of its own. */
const answer = (supersedes) => ({ ...answered, outcome: { ...answered.outcome, supersedes, verdict: null } });
const others = (count: number) => Array(count).fill({ ...allowed, changes: [], outcome: { kind: "NothingChanged" } });
const brief = (events) => events.map(({ action, severity }) => `${action} ${severity}`);

/** The feed's waits are on the monotonic clock, which only `skip` moves far. */
function scratch() {
  const fixture = openTestPartition();
  const now = performance.now.bind(performance);
  let skippedMs = 0;
  const clock = vi.spyOn(performance, "now").mockImplementation(() => now() + skippedMs);
  onTestFinished(() => clock.mockRestore());
  const skip = (ms: number) => {
    skippedMs += ms;
  };
  async function write(...decisions) {
    const records = decisions
      .flat()
      .map((each) => ({ key: tenantKey("acme"), value: fixture.codecs.decisions.encode(each) }));
    await appendAt(fixture.log, DECISIONS, (await fixture.log.bounds(DECISIONS)).end, records);
  }
  /** Starts a sink, and gives the events that it is sent. */
  async function sink(wants = (_event) => true, startWaitMs = 2000) {
    const events = [];
    const send = async (batch) => events.push(...batch) && batch.map(() => ({ kind: "delivered" }));
    const subscription = {
      reader: "sink",
      label: "test",
      startsAtMs: 0,
      wants,
      open: () => ({ eventsMax: 1, send, close() {} }),
    };
    const running = await fixture.claim((context) => ({ jobs: [new Subscriber(context, subscription).run()] }));
    skip(startWaitMs);
    return { ...running, events };
  }
  return { ...fixture, write, sink, skip };
}

test("a backlog gives one event for a superseded verdict, with that verdict's findings", async () => {
  const { write, sink } = scratch();
  await write(
    verdict(call(1)),
    verdict(call(2)),
    verdict(call(2, "another")),
    others(20_000),
    answer(call(2)),
    answer(call(3)),
  );
  const { events } = await sink();
  await eventually(() => brief(events)).toStrictEqual(["block high", "block high", "allow high", "allow medium"]);
  expect(events.slice(2)).toMatchObject([
    { rules: ["no-publishing"], sources: [{ tool: "crm_get" }], supersedes: expect.stringMatching(/-0$/) },
    { rules: [], supersedes: null },
  ]);
  expect(events.map(({ id }) => id)).not.toContain(events[2].supersedes);
});

test("a verdict that arrives in time is sent at once, and one that is late waits for its degraded answer", async () => {
  const { write, sink } = scratch();
  const { events, feed } = await sink();
  await write(verdict(call(1), 60_000), verdict(call(2), -1), { ...allowed, atMs: Date.now() });
  await eventually(() => brief(events)).toStrictEqual(["block high"]);
  expect(feed.unsettledFrom).toBe(1);
  await write(answer(call(2)));
  await eventually(() => brief(events)).toStrictEqual(["block high", "allow informational", "allow high"]);
});

test.each([
  ["its wait has run out", ({ skip }) => skip(5000)],
  ["the log has moved on", ({ write }) => write({ ...others(1)[0], atMs: Date.now() + 3000 })],
])("a late verdict that nothing supersedes is sent once %s", async (_, settle) => {
  const fixture = scratch();
  const { events, feed } = await fixture.sink();
  await fixture.write(verdict(call(1), -1));
  await eventually(() => feed.unsettledFrom).toBe(0);
  await settle(fixture);
  await eventually(() => feed.end).toBe((await fixture.log.bounds(DECISIONS)).end);
  expect(feed.unsettledFrom).toBe(Number.POSITIVE_INFINITY);
  await eventually(() => brief(events)).toStrictEqual(["block high"]);
});

test("after a start, the last verdicts wait for the fronts' spools", async () => {
  const { write, sink, skip } = scratch();
  await write(answer(call(1)), verdict(call(2)));
  const { events, feed } = await sink(undefined, 0);
  await eventually(() => events.length).toBeGreaterThan(0);
  await write(answer(call(2)));
  await eventually(() => feed.end).toBe(3);
  skip(2000);
  await eventually(() => brief(events)).toStrictEqual(["allow medium", "allow high"]);
});

test("a sink that was sent a verdict gets its correction, whatever its filter and however much later", async () => {
  const { write, sink } = scratch();
  const onlyBlocks = ({ action }) => action === "block";
  const first = await sink(onlyBlocks);
  await write(verdict(call(1), 60_000), others(1));
  await eventually(() => first.events.length).toBe(1);
  await first.stop();
  await write(others(LOOK_AHEAD_OFFSETS), answer(call(2)), answer(call(1)));
  const { events } = await sink(onlyBlocks);
  await eventually(() => events.at(-1)).toMatchObject({ action: "allow", supersedes: first.events[0].id });
  expect(events.filter(({ degraded }) => degraded)).toHaveLength(1);
});

test("an answer whose verdict retention has taken is sent by itself", async () => {
  const { log, write, sink } = scratch();
  await write(verdict(call(1)), answer(call(1)));
  const read = log.read.bind(log);
  log.read = (at, options) => {
    if (at.topic === "decisions" && options.from === 0) throw new OffsetOutOfRange(at, 0, { start: 1, end: 2 });
    return read(at, options);
  };
  const fixture = await sink();
  await eventually(() => fixture.events).toMatchObject([{ action: "allow", supersedes: null }]);
});

test("the audit index replaces a verdict, counts the call once, and comes out the same from a rebuild", async () => {
  const fixture = scratch();
  async function serve(indexDir: string) {
    const { auditIndex, stop } = await fixture.claim((context) => {
      const auditIndex = new AuditIndex({ ...context, settings: { indexDir } });
      return { auditIndex, jobs: [auditIndex.run(context)] };
    });
    const range = { from: { offset: 0, index: 0 }, until: { offset: 99, index: 0 }, order: "ASC" };
    const look = (store) => ({
      events: [...store.find({ tenant: "acme", filter: ALL, ...range })].map(({ event }) => event),
      summary: summaryOf(store.rollups, "acme", { sinceMs: 0, untilMs: 2 ** 42, bucketMs: 2 ** 42, limit: 9 }),
    });
    return { stop, auditIndex, contents: () => auditIndex.read(look) };
  }
  const counted = async () => (await fixture.metrics.allowedAgainstPolicy.get()).values[0].value;
  const live = await serve(scratchFolder());
  await fixture.write({ ...verdict(call(1)), atMs: answered.atMs - 3_600_000 }, allowed);
  expect(brief((await live.contents()).events)).toStrictEqual(["block high", "allow informational"]);
  await fixture.write(answer(call(1)));
  const contents = await live.contents();
  expect(brief(contents.events)).toStrictEqual(["allow informational", "allow high"]);
  expect(contents.summary).toMatchObject({ totals: { allow: 2, block: 0 }, allowedAgainstPolicy: 1 });
  await live.stop();

  const rebuilt = await serve(scratchFolder());
  expect([await rebuilt.contents(), await counted()]).toStrictEqual([contents, 1]);
  await rebuilt.auditIndex.read((store) => store.forget(2));
  expect((await rebuilt.contents()).summary).toMatchObject({ totals: { allow: 1, block: 0 }, allowedAgainstPolicy: 1 });
});
