import { join } from "node:path";
import { sampleEvents } from "@headgate/audit/testing";
import Sqlite from "better-sqlite3";
import fc from "fast-check";
import { expect, test } from "vitest";
import { ALL, scratchFolder } from "../testing/partition.ts";
import { LAYOUT_VERSION } from "./database.ts";
import { AuditStore, searchSql } from "./store.ts";
import { termsOf } from "./terms.ts";

const [sample] = sampleEvents();
const hash = Buffer.alloc(32);
const START = { offset: 0, index: 0 };
const END = { offset: 1e9, index: 0 };

const word = fc.constantFrom("a", "A", 'a" OR b*', "a\tb\n", "NOT");
const tenant = fc.constantFrom("acme", "globex");
const orNull = (arbitrary) => fc.option(arbitrary, { freq: 2 });
const event = fc.record({
  session_id: orNull(word),
  agent: orNull(word),
  rules: fc.uniqueArray(word, { maxLength: 2 }),
  kind: fc.constantFrom("call", "approval"),
});
const decision = fc.record({
  tenant,
  waitMs: fc.nat(2),
  gap: fc.nat(1),
  events: fc.oneof(
    { weight: 12, arbitrary: fc.array(event, { maxLength: 3 }) },
    fc.array(event, { minLength: 70, maxLength: 70 }),
  ),
});
const position = fc.record({ offset: fc.nat(60), index: fc.oneof(fc.nat(2), fc.nat(70)) });
const search = fc.record({
  tenant,
  filter: fc.record(
    {
      session: word,
      agent: word,
      rule: word,
      eventKind: fc.constant("call"),
      sinceMs: fc.nat(20),
      untilMs: fc.nat(60),
    },
    { requiredKeys: [] },
  ),
  from: fc.oneof(fc.constant(START), position),
  until: fc.oneof(fc.constant(END), position),
  order: fc.constantFrom("ASC", "DESC"),
});

test("a search finds what a scan would, however the events came in and whatever was forgotten", () => {
  const folder = scratchFolder();
  let [files, hits] = [0, 0];
  const batches = fc.array(fc.record({ decisions: fc.array(decision), forgets: fc.nat(12) }), { minLength: 3 });
  const searches = fc.array(
    fc.oneof(
      search,
      search.map((each) => ({ ...each, filter: {} })),
    ),
    { minLength: 20 },
  );
  const property = fc.property(batches, searches, (batches, searches) => {
    const store = new AuditStore(join(folder, `${files++}`));
    let [offset, atMs, kept] = [0, 0, []];
    for (const { decisions, forgets } of batches) {
      const entries = decisions.map(({ tenant: tenant_id, waitMs, gap, events }) => {
        [offset, atMs] = [offset + 1 + gap, atMs + waitMs];
        return { offset, hash, events: events.map((each) => ({ ...sample, ...each, tenant_id, at: atMs / 1000 })) };
      });
      store.add(entries);
      kept.push(...entries.flatMap(({ offset, events }) => events.map((event, index) => ({ offset, index, event }))));
      while (store.forget(forgets));
      kept = kept.filter((each) => each.offset >= forgets);
    }
    for (const { tenant, filter, from, until, order } of searches) {
      const isBefore = (a, b) => a.offset < b.offset || (a.offset === b.offset && a.index < b.index);
      const { session, agent, rule, eventKind, sinceMs = 0, untilMs = 1e9 } = filter;
      const expected = kept
        .filter((each) => !isBefore(each, from) && isBefore(each, until) && each.event.tenant_id === tenant)
        .filter(({ event }) => event.at >= sinceMs / 1000 && event.at < untilMs / 1000)
        .filter(({ event }) => (!session || event.session_id === session) && (!agent || event.agent === agent))
        .filter(({ event }) => (!rule || event.rules.includes(rule)) && (!eventKind || event.kind === eventKind));
      const found = [...store.find({ tenant, filter: { ...ALL, ...filter }, from, until, order })];
      const shown = ({ offset, index, event }) => JSON.stringify([offset, index, event]);
      expect(found.map(shown)).toStrictEqual((order === "ASC" ? expected : expected.reverse()).map(shown));
      hits += found.length;
    }
    store.close();
  });
  fc.assert(property, { seed: 6, numRuns: 30 });
  expect(hits).toBeGreaterThan(1000);
});

function filled(count: number, forgets = 0) {
  const file = join(scratchFolder(), "index");
  const store = new AuditStore(file);
  for (let offset = 0; offset < count; offset++) store.add([{ offset, hash, events: [sample] }]);
  while (store.forget(forgets));
  store.close();
  return new Sqlite(file);
}

test("what is forgotten leaves the index too, and a trickle fills whole chunks", () => {
  const database = filled(400, 390);
  const count = (sql, ...values) => database.prepare(`SELECT count(*) ${sql}`).pluck().get(values);
  expect([count("FROM postings(?)", termsOf(sample)), count("FROM chunks")]).toStrictEqual([10, 1]);
  database.close();
});

test("the index takes the terms, both bounds and the order, so that nothing is scanned or sorted", () => {
  const database = filled(1);
  const plan = (order) => database.prepare(`EXPLAIN QUERY PLAN ${searchSql(order)}`).all("a", 1, 2);
  for (const order of ["ASC", "DESC"])
    expect(plan(order).map(({ detail }) => detail)).toStrictEqual([
      expect.stringMatching(/VIRTUAL TABLE .*M1(><|<>)$/),
    ]);
  database.close();
});

test("the layout version goes up when an event's fields or terms change", () => {
  const terms = termsOf({ ...sample, tenant_id: "t", session_id: "s", kind: "call", action: "a", agent: null });
  expect([LAYOUT_VERSION, Object.keys(sample).length, terms]).toMatchInlineSnapshot(`
    [
      3,
      31,
      "ed6bea08e74036 4209ee0e7af46e a6f7de27026456 8452e44ce456e1 c4d02c2e24874d",
    ]
  `);
});

test("a search by time finds each event, also where the log's time went back", () => {
  const store = new AuditStore(join(scratchFolder(), "index.sqlite"));
  const times = [10, 11, 5000, 5001, 12, 13].flatMap((at) => Array(20).fill(at));
  for (const [offset, at] of times.entries()) store.add([{ offset, hash, events: [{ ...sample, at }] }]);
  const found = (sinceMs, untilMs, order = "ASC") => {
    const filter = { ...ALL, sinceMs, untilMs };
    return Array.from(
      store.find({ tenant: sample.tenant_id, filter, from: START, until: END, order }),
      ({ event }) => event.at,
    );
  };
  expect(found(11_000, 13_000)).toStrictEqual(times.filter((at) => at === 11 || at === 12));
  expect(found(13_000, null, "DESC")).toStrictEqual(times.filter((at) => at >= 13).reverse());
  store.forget(90);
  expect(found(null, 13_000)).toStrictEqual(Array(20 - 10).fill(12));
  store.close();
});
