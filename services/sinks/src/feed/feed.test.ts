import { appendAt, OffsetOutOfRange } from "@headgate/log";
import { eventually } from "@headgate/log/testing";
import { tenantKey } from "@headgate/schemas";
import { expect, test, vi } from "vitest";
import { given } from "../../../../packages/engine/src/testing/driver.ts";
import { read } from "../../../../packages/engine/src/testing/steps.ts";
import { scratchService } from "../testing/service.ts";
import { Feed } from "./feed.ts";

const DECISIONS = { topic: "decisions", partition: 0 };
const { decision } = given(read()).history.at(-1);

/** Each decision's sequence is its offset, and every third is globex's. */
function scratchFeed() {
  const service = scratchService();
  const { log, codecs, signal } = service;
  async function write(count, stampedFrom = undefined) {
    const { end } = await log.bounds(DECISIONS);
    const records = Array.from({ length: count }, (_, index) => {
      const tenant = (end + index) % 3 === 0 ? "globex" : "acme";
      return { key: tenantKey(tenant), value: codecs.decisions.encode({ ...decision, tenant, sequence: end + index }) };
    });
    await appendAt(log, DECISIONS, stampedFrom ?? end, records);
  }
  async function open() {
    const feed = new Feed(service, 0, (await log.bounds(DECISIONS)).end);
    feed.follow(signal).catch(() => {});
    return feed;
  }
  async function sequences(feed, start, until, tenant = undefined) {
    const seen = [];
    for (let from = start; from < until; ) {
      const { entries, nextOffset } = await feed.next(from, signal, tenant);
      seen.push(...entries.map(({ sequence }) => sequence));
      from = nextOffset;
    }
    return seen;
  }
  const skipped = async () => (await service.metrics.skipped.get()).values[0].value;
  return { ...service, write, open, sequences, skipped };
}
const range = (from, until) => Array.from({ length: until - from }, (_, index) => from + index);

test("a reader gets each decision once and in order, from the log, from memory and as it comes", async () => {
  const { write, open, sequences } = scratchFeed();
  await write(1500);
  const feed = await open();
  await write(10_000);
  await eventually(() => feed.end).toBe(11_500);

  const reading = [7, 2000, 11_003].map((from) => sequences(feed, from, 11_510));
  const globex = sequences(feed, 0, 11_510, "globex");
  await write(10);
  expect(await Promise.all(reading)).toStrictEqual([7, 2000, 11_003].map((from) => range(from, 11_510)));
  expect(await globex).toStrictEqual(range(0, 11_510).filter((sequence) => sequence % 3 === 0));
});

test("a stray is no decision, and one that cannot be read is counted and passed over", async () => {
  const { log, write, open, sequences, skipped } = scratchFeed();
  const feed = await open();
  await write(1);
  await write(1, 0);
  await appendAt(log, DECISIONS, 2, [{ key: tenantKey("acme"), value: Buffer.from("not Avro") }]);
  await write(1);
  expect([await sequences(feed, 0, 4), await skipped()]).toStrictEqual([[0, 3], 1]);
});

test("a reader that retention has overtaken goes on from the oldest decision, and the loss is counted", async () => {
  const { log, write, open, sequences, skipped } = scratchFeed();
  await write(10);
  const feed = await open();
  vi.spyOn(log, "read").mockImplementationOnce(() => {
    throw new OffsetOutOfRange(DECISIONS, 2, { start: 8, end: 10 });
  });
  expect([await sequences(feed, 2, 10), await skipped()]).toStrictEqual([[8, 9], 6]);
});
