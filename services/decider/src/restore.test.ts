import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setImmediate as nextTurn } from "node:timers/promises";
import { entityKey, isExpired } from "@headgate/engine";
import { eventPosting, foldDecision, readDecisions, SNAPSHOT_TOPICS } from "@headgate/history";
import { openSqliteLog } from "@headgate/log";
import { openCodecs } from "@headgate/schemas";
import { newKeyring, Sealer } from "@headgate/sealing";
import fc from "fast-check";
import { pino } from "pino";
import { Registry } from "prom-client";
import { expect, test } from "vitest";
import { DecidingLoop } from "./loop.ts";
import { createMetrics } from "./metrics.ts";
import { restore } from "./restore.ts";
import { openMemoryStore } from "./view/memory.ts";

const logger = pino({ level: "silent" });
const codecs = await openCodecs(undefined, "");
const sealer = new Sealer(newKeyring());
const metrics = createMetrics(new Registry());
const MINUTE_MS = 60_000;
const SESSIONS = ["a", "b", "c", "d"];

function output(session, tool) {
  const use = {
    agent: "bot",
    session,
    keySession: null,
    user: null,
    instance: null,
    tool,
    route: "",
    toolCallId: "",
    argumentsDigest: null,
  };
  return {
    kind: "OutputScanned",
    output: { use: { ...use, path: "tool_output" }, arguments: null, settlement: null },
    tags: ["PII"],
  };
}

/**
 * A real log with a clock of its own, whose nth append can be made to fail before or after it lands, and whose
 * compacted topics can be read as the broker's cleaner would leave them.
 */
function openWorld() {
  const folder = mkdtempSync(join(tmpdir(), "headgate-test-"));
  const real = openSqliteLog({ file: join(folder, "log.sqlite"), logger });
  const times = [];
  const world = { nowMs: MINUTE_MS, failure: null, isCompacted: false, store: openMemoryStore() };

  async function all(at) {
    const records = [];
    const options = { from: 0, until: (await real.bounds(at)).end, signal: new AbortController().signal };
    for await (const batch of real.read(at, options)) records.push(...batch.records);
    return records;
  }
  const survivors = async (topic) => {
    const latest = new Map((await all({ topic, partition: 0 })).map((record) => [record.key, record]));
    return [...latest.values()].filter(({ value }) => value !== null);
  };
  const log = {
    partitionCount: () => 1,
    bounds: (at) => real.bounds(at),
    async append(to, records) {
      const isFailing = world.failure !== null && world.failure.appendsLeft-- <= 0;
      if (!isFailing) return real.append(to, records);
      if (world.failure.lands) await real.append(to, records);
      world.failure.lands = false;
      throw new Error("the connection was lost");
    },
    async *read(at, options) {
      const isCleaned = world.isCompacted && SNAPSHOT_TOPICS.includes(at.topic);
      const kept = isCleaned ? new Set((await survivors(at.topic)).map(({ offset }) => offset)) : null;
      for await (const { records, nextOffset } of real.read(at, options)) {
        const left = records.filter(({ offset }) => kept?.has(offset) ?? true);
        yield { records: left.map((record) => ({ ...record, appendedAtMs: times[record.offset] })), nextOffset };
      }
    },
  };

  return Object.assign(world, {
    survivors,
    shift: (signal) => {
      const settings = { checkpointIntervalMs: 1, cachedFactsMax: 2 };
      return { log, codecs, sealer, metrics, logger, settings, signal, partition: 0, view: world.store.view(0) };
    },
    async send(body) {
      const id = { sender: "test", number: times.push(world.nowMs) };
      const origin = { tenant: "t", id, keyId: null, traceparent: null };
      const { to, record } = eventPosting({ log, codecs }, { origin, body });
      await real.append(to, [record]);
    },
    sent: () => times.length,
    /** The state as the plainest reader has it: every decision, folded in order. */
    async folded() {
      const [entities, at] = [new Map(), { topic: "decisions", partition: 0 }];
      const options = { from: 0, until: (await real.bounds(at)).end, signal: new AbortController().signal };
      const causes = [];
      for await (const { committed } of readDecisions({ log: real, codecs }, 0, options)) {
        for (const each of committed) foldDecision(each, entities.get.bind(entities), entities.set.bind(entities));
        causes.push(...committed.map(({ decision }) => decision.cause.number));
      }
      return { entities, causes };
    },
    async isCheckpointed() {
      const { end } = await real.bounds({ topic: "decisions", partition: 0 });
      return (await survivors("lineage")).some(({ key }) => key === `/Checkpoint/@${end}`);
    },
    close: () => real.close().then(() => rmSync(folder, { recursive: true })),
  });
}

/** One decider's life: it restores, decides these events one by one, and ends at its first doubt or checkpoint. */
async function live(world, bodies, isDone = world.isCheckpointed) {
  const ending = new AbortController();
  const shift = world.shift(ending.signal);
  const end = () => ending.abort();
  const running = new DecidingLoop(shift, await restore(shift), end).run().catch(end);
  const until = async (holds) => {
    while (!ending.signal.aborted && !(await holds())) await nextTurn();
  };
  for (const body of bodies) {
    await world.send(body);
    await until(async () => (await world.folded()).causes.length >= world.sent());
  }
  await until(isDone);
  end();
  await running;
}

const session = fc.constantFrom(...SESSIONS);
const event = fc.oneof(
  { weight: 5, arbitrary: fc.tuple(session, fc.constantFrom("x", "y", "z")).map((pair) => output(...pair)) },
  { weight: 1, arbitrary: session.map((id) => ({ kind: "SessionCleared", session: id })) },
  { weight: 1, arbitrary: fc.constant({ kind: "PolicySaved", document: "{}", restoredFrom: null, ifVersion: null }) },
);
const life = fc.record({
  events: fc.array(event, { minLength: 1, maxLength: 4 }),
  laterMinutes: fc.constantFrom(0, 0, 40, 70),
  failure: fc.option(fc.record({ appendsLeft: fc.nat(10), lands: fc.boolean() })),
  losesView: fc.boolean(),
  isCompacted: fc.boolean(),
});

test("however deciders die and views are lost, a restore gives the fold of all decisions", async () => {
  const property = fc.asyncProperty(fc.array(life, { minLength: 2, maxLength: 6 }), async (lives) => {
    const world = openWorld();
    try {
      await live(world, [{ kind: "TenantCreated", name: "t", keyringId: "", keys: [] }]);
      for (const { events, laterMinutes, failure, losesView, isCompacted } of lives) {
        Object.assign(world, { failure: failure && { ...failure }, isCompacted });
        world.nowMs += laterMinutes * MINUTE_MS;
        if (losesView) world.store = openMemoryStore();
        await live(world, events);
      }
      world.failure = null;
      await live(world, [{ kind: "Probed" }]);

      const { entities, causes } = await world.folded();
      expect(causes).toStrictEqual(Array.from({ length: world.sent() }, (_, index) => index + 1));
      const alive = (entity) => (entity && !isExpired(entity, world.nowMs) ? JSON.stringify(entity) : null);
      for (const store of [world.store, openMemoryStore()]) {
        const { state } = await restore(Object.assign(world, { store }).shift(new AbortController().signal));
        await state.load([...entities.keys()]);
        for (const [key, entity] of entities)
          expect(JSON.parse(alive(state.get(key)))).toEqual(JSON.parse(alive(entity)));
      }
    } finally {
      await world.close();
    }
  });
  await fc.assert(property, { seed: 2, numRuns: 40 });
});

test("the compacted topic keeps one revision of each live session, and none of an expired one", async () => {
  const world = openWorld();
  const sessions = async () =>
    (await world.survivors("lineage")).map(({ key }) => key).filter((key) => key.includes("/Lineage/"));
  // A checkpoint's last step, after its tombstones, is to drop what has expired from the view.
  const view = world.store.view(0);
  const drop = view.drop.bind(view);
  let sweptAt = 0;
  view.drop = async (revisions) => {
    await drop(revisions);
    const decided = (await world.folded()).causes.length;
    if (await world.isCheckpointed()) sweptAt = decided;
  };
  const isSwept = () => sweptAt === world.sent();
  await live(world, [output("a", "x"), output("a", "y"), output("b", "x")], isSwept);
  await live(world, [output("a", "z")], isSwept);
  world.nowMs += 61 * MINUTE_MS;
  await live(world, [output("c", "x")], isSwept);
  await live(world, [{ kind: "Probed" }], isSwept);
  expect(await sessions()).toStrictEqual([`${entityKey("t", "Lineage", "session/c")}@5`]);

  // It expires, and is used again before a sweep has found it.
  world.nowMs += 61 * MINUTE_MS;
  await live(world, [output("c", "y")], isSwept);
  expect(await sessions()).toStrictEqual([`${entityKey("t", "Lineage", "session/c")}@7`]);
  await world.close();
});
