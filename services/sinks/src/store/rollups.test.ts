import { join } from "node:path";
import { CALL_ACTIONS } from "@headgate/audit";
import { sampleEvents } from "@headgate/audit/testing";
import Sqlite from "better-sqlite3";
import fc from "fast-check";
import { expect, test } from "vitest";
import { scratchFolder } from "../testing/partition.ts";
import { NAMES_MAX } from "./call-stats.ts";
import { needsRebuild } from "./database.ts";
import { AuditStore } from "./store.ts";
import { summaryOf, TOOLS_MAX } from "./summary.ts";

const [MINUTE_MS, HOUR_MS, DAY_MS] = [60_000, 3_600_000, 86_400_000];
const [sample] = sampleEvents();
const hash = Buffer.alloc(32);
const EVER = { sinceMs: 0, untilMs: 1000 * DAY_MS, bucketMs: 1000 * DAY_MS, limit: 10 };

const callAt = (atMs: number, more = {}) => ({
  ...sample,
  ...{ tenant_id: "acme", kind: "call", action: "allow", agent: "a", tool: "t", route: null, rules: [] },
  at: atMs / 1000,
  ...more,
});
const entriesOf = (events, first = 0) => events.map((event, at) => ({ offset: first + at, hash, events: [event] }));

function plainSummary(events, tenant: string, { sinceMs, untilMs, bucketMs, limit }) {
  const atMs = ({ at }) => Math.round(at * 1000);
  const own = events.filter(({ tenant_id }) => tenant_id === tenant);
  const inWindow = own.filter((event) => atMs(event) >= sinceMs && atMs(event) < untilMs);
  const calls = inWindow.filter(({ kind }) => kind === "call");
  const countsOf = (some) =>
    Object.fromEntries(
      CALL_ACTIONS.map((name) => [name.replace("_a", "A"), some.filter(({ action }) => action === name).length]),
    );
  const top = (namesOf) =>
    [...new Set(calls.flatMap(namesOf))]
      .sort()
      .map((name) => ({ name, some: calls.filter((call) => namesOf(call).includes(name)) }))
      .sort((a, b) => b.some.length - a.some.length)
      .slice(0, limit)
      .map(({ name, some }) => ({ name, counts: countsOf(some) }));
  const toolOf = ({ tool, route }) => JSON.stringify([tool, route ?? ""]);
  const used = inWindow.filter(({ kind, tool }) => kind !== "approval" && tool);
  const last = own.findLast(({ kind }) => kind === "call");
  return {
    kind: "AuditSummarised",
    totals: countsOf(calls),
    buckets: Array.from({ length: Math.ceil((untilMs - sinceMs) / bucketMs) }, (_, index) =>
      countsOf(calls.filter((call) => Math.floor((atMs(call) - sinceMs) / bucketMs) === index)),
    ),
    rules: top(({ rules }) => rules),
    agents: top(({ agent }) => (agent ? [agent] : [])),
    tools: [...new Set(used.map(toolOf))]
      .map((key) => `${key} ${calls.filter((call) => toolOf(call) === key).length}`)
      .sort(),
    lumpedRules: 0,
    lumpedAgents: 0,
    lumpedTools: 0,
    lastCallMs: last ? atMs(last) - (atMs(last) % MINUTE_MS) : null,
    allowedAgainstPolicy: calls.filter(
      ({ action, degraded, severity }) => action === "allow" && degraded && severity === "high",
    ).length,
  };
}

test("a summary is what a count would give, through restarts and retention, and after a rebuild", () => {
  const word = fc.constantFrom("a", "1 a", "__proto__", '"\n');
  const tenant = fc.constantFrom("acme", "globex");
  const event = fc.record({
    waitMs: fc.constantFrom(0, 1, MINUTE_MS - 1, MINUTE_MS, 20 * MINUTE_MS, HOUR_MS, 7 * HOUR_MS),
    tenant_id: tenant,
    kind: fc.constantFrom("call", "call", "output", "approval"),
    action: fc.constantFrom(...CALL_ACTIONS),
    degraded: fc.boolean(),
    severity: fc.constantFrom("medium", "high"),
    agent: fc.option(word),
    tool: fc.option(word),
    route: fc.option(word, { freq: 2 }),
    rules: fc.uniqueArray(word, { maxLength: 2 }),
  });
  const events = fc.array(event, { maxLength: 60, size: "max" });
  const batches = fc.array(fc.record({ events, forgets: fc.nat(50), restarts: fc.boolean() }), { minLength: 3 });
  const minutes = fc.oneof(fc.nat(3000), fc.constantFrom(0, 60, 1440, 2880));
  const window = fc
    .record({ tenant, since: minutes, buckets: fc.nat(9), bucket: minutes, rest: minutes, limit: fc.nat(4) })
    .map(({ tenant, since, buckets, bucket, rest, limit }) => {
      const bucketMs = Math.max(1, bucket) * MINUTE_MS;
      const untilMs = (since + 1) * MINUTE_MS + buckets * bucketMs + ((rest * MINUTE_MS) % bucketMs);
      return { tenant, query: { sinceMs: since * MINUTE_MS, untilMs, bucketMs, limit: limit + 1 } };
    });

  const folder = scratchFolder();
  let [files, counted] = [0, 0];
  const property = fc.property(batches, fc.array(window, { minLength: 15 }), (batches, windows) => {
    const file = join(folder, `${files++}`);
    let [store, atMs, next, kept] = [new AuditStore(file), 0, 0, []];
    for (const { events, forgets, restarts } of batches) {
      const timed = events.map(({ waitMs, ...event }) => {
        atMs += waitMs;
        return callAt(atMs, event);
      });
      const entries = entriesOf(timed, next);
      next += entries.length;
      store.add(entries);
      while (store.forget(forgets));
      kept = [...kept, ...entries].filter(({ offset }) => offset >= forgets);
      if (!restarts) continue;
      store.close();
      store = new AuditStore(file);
    }
    const rebuilt = new AuditStore(`${file}-rebuilt`);
    rebuilt.add(kept);
    const all = kept.flatMap(({ events }) => events);
    for (const { tenant, query } of [...windows, { tenant: "acme", query: EVER }]) {
      const found = summaryOf(store.rollups, tenant, query);
      const tools = found.tools.map(({ tool, route, calls }) => `${JSON.stringify([tool, route])} ${calls}`).sort();
      expect({ ...found, tools }).toStrictEqual(plainSummary(all, tenant, query));
      expect(summaryOf(rebuilt.rollups, tenant, query)).toStrictEqual(found);
      counted += found.totals.block;
    }
    for (const each of [store, rebuilt]) each.close();
  });
  fc.assert(property, { seed: 8, numRuns: 30 });
  expect(counted).toBeGreaterThan(500);
});

function filled(events) {
  const file = join(scratchFolder(), "index");
  const store = new AuditStore(file);
  store.add(entriesOf(events));
  return { store, file };
}

function alter(file: string, sql: string) {
  new Sqlite(file).exec(sql).close();
  return new AuditStore(file);
}

test("past so many names the rest are lumped, the totals hold, and another tenant keeps its own", () => {
  const flood = Array.from({ length: NAMES_MAX + 40 }, (_, n) => callAt(1, { agent: `a${n}`, tool: `t${n}` }));
  const { store, file } = filled([callAt(0), ...flood, callAt(2), callAt(3, { tenant_id: "globex", agent: "late" })]);
  const acme = () => summaryOf(store.rollups, "acme", { ...EVER, limit: 1 });
  expect(acme()).toMatchObject({
    totals: { allow: NAMES_MAX + 42 },
    agents: [{ name: "a", counts: { allow: 2 } }],
    lumpedAgents: 41,
    lumpedTools: 41,
  });
  expect(summaryOf(store.rollups, "globex", EVER)).toMatchObject({ agents: [{ name: "late" }], lumpedAgents: 0 });

  while (store.forget(NAMES_MAX + 30));
  expect(acme()).toMatchObject({ totals: { allow: 12 }, lumpedAgents: 11, tools: [{ tool: "t", calls: 1 }] });
  while (store.forget(1e9));
  store.close();
  const database = new Sqlite(file);
  expect(database.prepare("SELECT count(*) FROM rollups").pluck().get()).toBe(0);
  database.close();
});

test("an hour that has ended keeps its busiest names, and an answer has only so many tools", () => {
  const count = 6 * NAMES_MAX;
  const flood = Array.from({ length: count }, (_, n) => callAt(n * 200, { tool: `t${n}` }));
  const { store } = filled([...flood, callAt(HOUR_MS - 2), callAt(HOUR_MS - 1), callAt(HOUR_MS, { tool: null })]);
  const brief = (untilMs: number) => {
    const { tools, lumpedTools } = summaryOf(store.rollups, "acme", { ...EVER, untilMs });
    return [tools[0].calls, tools.length, lumpedTools];
  };
  expect(brief(HOUR_MS)).toStrictEqual([2, NAMES_MAX, count - NAMES_MAX + 1]);
  expect(brief(HOUR_MS - MINUTE_MS)).toStrictEqual([1, TOOLS_MAX, count - TOOLS_MAX]);
  store.close();
});

test("whole days are read from their own rows, with no event, minute or hour", () => {
  const { store, file } = filled(Array.from({ length: 49 }, (_, hour) => callAt(hour * HOUR_MS)));
  store.close();
  const bare = alter(file, `DELETE FROM chunks; DELETE FROM rollups WHERE span_ms < ${DAY_MS}`);
  const { buckets, agents } = summaryOf(bare.rollups, "acme", { ...EVER, untilMs: 2 * DAY_MS, bucketMs: DAY_MS });
  expect([buckets.map(({ allow }) => allow), agents[0].counts.allow]).toStrictEqual([[24, 24], 48]);
  bare.close();
});

test("a transaction that fails counts nothing", () => {
  const { store } = filled([callAt(0)]);
  expect(() => store.add([{ offset: 1, hash: null, events: [callAt(1)] }])).toThrow("NOT NULL");
  store.add(entriesOf([callAt(1)], 1));
  expect(summaryOf(store.rollups, "acme", EVER).totals.allow).toBe(2);
  store.close();
});

test("a roll-up that cannot be read calls for a rebuild", () => {
  const { store, file } = filled([callAt(0)]);
  store.close();
  const spoilt = alter(file, "UPDATE rollups SET names = '['");
  expect(() => summaryOf(spoilt.rollups, "acme", EVER)).toThrow(expect.toSatisfy(needsRebuild));
  spoilt.close();
});
