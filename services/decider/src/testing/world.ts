import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setImmediate as nextTurn } from "node:timers/promises";
import { fakeMachine } from "@headgate/clock/testing";
import { encodeEvent, foldDecision, readDecisions, SNAPSHOT_TOPICS } from "@headgate/event-store";
import { openSqliteLog } from "@headgate/log";
import { openCodecs } from "@headgate/schemas";
import { pino } from "pino";
import { Registry } from "prom-client";
import { DecidingLoop } from "../loop.ts";
import { createMetrics } from "../metrics.ts";
import { restore } from "../restore.ts";
import { openMemoryStore } from "../state-store/memory.ts";

const logger = pino({ level: "silent" });
const codecs = await openCodecs(undefined, "");
const metrics = createMetrics(new Registry());
export const MINUTE_MS = 60_000;

export function output(session, tool) {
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
    output: { use: { ...use, path: "tool_output" }, arguments: null, completion: null },
    tags: ["PII"],
  };
}

/**
 * A real log with a clock of its own, whose nth append can be made to fail before or after it lands, and whose
 * compacted topics can be read as the broker's cleaner would leave them.
 */
export function openWorld() {
  const folder = mkdtempSync(join(tmpdir(), "headgate-test-"));
  const real = openSqliteLog({ file: join(folder, "log.sqlite"), logger });
  const times = [];
  const world = Object.assign(fakeMachine(MINUTE_MS), {
    brokerErrorMs: 0,
    failure: null,
    isCompacted: false,
    store: openMemoryStore(),
  });
  world.clock = world.newClock();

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
    context: (signal) => {
      const settings = { snapshotIntervalMs: 1, cachedFactsMax: 2 };
      const { clock } = world;
      return { log, codecs, clock, metrics, logger, settings, signal, partition: 0, store: world.store.partition(0) };
    },
    async send(body) {
      const id = { sender: "test", number: times.push(world.nowMs + world.brokerErrorMs) };
      const metadata = { tenant: "t", id, keyId: null, traceparent: null };
      const { to, record } = encodeEvent({ log, codecs }, { metadata, body });
      await real.append(to, [record]);
    },
    async sendRubbish() {
      times.push(world.nowMs);
      await real.append({ topic: "tool-events", partition: 0 }, [{ key: "t/0", value: Buffer.from("rubbish") }]);
    },
    sent: () => times.length,
    /** The state as the plainest reader has it: every decision, folded in order. */
    async folded() {
      const [entities, at] = [new Map(), { topic: "decisions", partition: 0 }];
      const options = { from: 0, until: (await real.bounds(at)).end, signal: new AbortController().signal };
      const decisions = [];
      for await (const { committed } of readDecisions({ log: real, codecs }, 0, options)) {
        for (const each of committed) foldDecision(each, entities.get.bind(entities), entities.set.bind(entities));
        decisions.push(...committed.map(({ decision }) => decision));
      }
      return { entities, decisions, causes: decisions.map(({ cause }) => cause?.number) };
    },
    async isCheckpointed() {
      const { end } = await real.bounds({ topic: "decisions", partition: 0 });
      return (await survivors("lineage")).some(({ key }) => key === `/Checkpoint/@${end}`);
    },
    close: () => real.close().then(() => rmSync(folder, { recursive: true })),
  });
}

/** One decider's life: it restores, decides these events one by one, and ends at its first doubt or checkpoint. */
export async function live(world, bodies, isDone = world.isCheckpointed) {
  const ending = new AbortController();
  const context = world.context(ending.signal);
  const end = () => ending.abort();
  const running = new DecidingLoop(context, await restore(context), end).run().catch(end);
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
