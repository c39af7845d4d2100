/** Fills `tool-events` while no decider runs, and then times one that has a core to itself. */
import { setTimeout as sleep } from "node:timers/promises";
import { readDecisions, tenantPartition } from "@headgate/event-store";
import { openKafkaLog, recordBytes } from "@headgate/log";
import { openCodecs, tenantKey } from "@headgate/schemas";
import { pino } from "pino";
import { BIN, launch } from "../test/support/process.ts";
import { saturate } from "./load.ts";
import { type Call, callOf, headgateDialect } from "./mix.ts";
import { cpuMs, residentMb } from "./usage.ts";

const TENANT = "default";
const APPEND_RECORDS = 500;
const POLL_MS = 100;
const WARM_UP_SHARE = 0.2;

export async function openFilling(stage, name: string) {
  const settings = await stage.settings(name, "kafka");
  const { brokers } = await stage.backends();
  const logger = pino({ level: "error" });
  const log = await openKafkaLog({ brokers, clientId: "bench", topicPrefix: `${name}.`, partitions: 4, logger });
  stage.keep({ stop: () => log.close() });
  const topics = { log, codecs: await openCodecs() };
  const partition = tenantPartition(log, TENANT);
  const [inputs, decisions] = ["tool-events", "decisions"].map((topic) => ({ topic, partition }));
  const { signal } = new AbortController();
  const endOf = async (at) => (await log.bounds(at)).end;

  // A real front makes one event for each kind of call, and the others differ in their session and their id.
  const { server, url } = await stage.serve(["front", "decider"], settings);
  const samples = [0, 1].flatMap((session) => [0, 1, 2, 3].map((step) => callOf(session, step)));
  const [from, unsent] = [await endOf(inputs), samples.map(headgateDialect())];
  await saturate(url, () => unsent.shift() ?? null, 1);
  await server.stop();
  const events = [];
  for await (const { records } of log.read(inputs, { from, until: await endOf(inputs), signal }))
    events.push(...(await topics.codecs["tool-events"].decodeAll(records)).map(([, event]) => event));
  const made = events.filter(({ body }) => body.kind === "CallRequested");
  let number = 0;

  function recordOf({ session, tool, kind }: Call) {
    const { metadata, body } = made[samples.findIndex((sample) => sample.kind === kind)];
    // No front waits for these calls, so they have no deadline.
    const call = { ...body.call, deadlineMs: null, use: { ...body.call.use, session, tool } };
    const event = {
      metadata: { ...metadata, id: { sender: "the-benchmark", number: ++number } },
      body: { ...body, call },
    };
    return { key: tenantKey(TENANT), value: topics.codecs["tool-events"].encode(event) };
  }

  const startDecider = () =>
    stage.keep(launch("taskset", ["-c", "0", process.execPath, BIN, "serve", "decider"], settings));

  async function fill(count: number, callAt: (index: number) => Call): Promise<number> {
    let bytes = 0;
    for (let first = 0; first < count; first += APPEND_RECORDS) {
      const length = Math.min(APPEND_RECORDS, count - first);
      const records = Array.from({ length }, (_, n) => recordOf(callAt(first + n)));
      for (const record of records) bytes += recordBytes(record);
      await log.append(inputs, records);
    }
    return bytes;
  }

  async function untilDecided(decider, offset: number) {
    for (;;) {
      const end = await endOf(decisions);
      if (end >= offset) return { end, atMs: performance.now(), cpuMs: cpuMs(decider.child.pid) };
      if (decider.child.exitCode !== null) throw new Error(decider.output.stderr);
      await sleep(POLL_MS);
    }
  }

  /** Gives the decisions' bytes. */
  async function check(from: number, count: number, callAt: (index: number) => Call): Promise<number> {
    let total = 0;
    for await (const { committed } of readDecisions(topics, partition, { from, until: from + count, signal })) {
      for (const { decision, offset, bytes } of committed) {
        const { session, tool, action } = callAt(offset - from);
        const { use, verdict } = decision.outcome;
        if (use.session !== session || verdict.action !== action) throw new Error(`${tool} in ${session} is wrong`);
        total += bytes.length;
      }
    }
    return total;
  }

  return {
    /** The first fifth warms the decider up, and is not timed. Every verdict is then checked. */
    async decide(count: number, callAt: (index: number) => Call) {
      const [eventBytes, from] = [await fill(count, callAt), await endOf(decisions)];
      const decider = startDecider();
      const first = await untilDecided(decider, from + WARM_UP_SHARE * count);
      const last = await untilDecided(decider, from + count);
      const peakMb = residentMb(decider.child.pid).peak;
      await decider.stop();
      const calls = last.end - first.end;
      return {
        "calls/s": Math.round((1000 * calls) / (last.atMs - first.atMs)),
        "CPU µs": Number(((1000 * (last.cpuMs - first.cpuMs)) / calls).toFixed(1)),
        "peak MB": peakMb,
        "event B": Math.round(eventBytes / count),
        "decision B": Math.round((await check(from, count, callAt)) / count),
      };
    },
    /** From a decider's start to its verdict on one call, which is checked. */
    async timeFirstAnswer(call: Call) {
      await fill(1, () => call);
      const [from, startedAtMs, decider] = [await endOf(decisions), performance.now(), startDecider()];
      const { atMs } = await untilDecided(decider, from + 1);
      const peakMb = residentMb(decider.child.pid).peak;
      await decider.stop();
      await check(from, 1, () => call);
      return { seconds: Number(((atMs - startedAtMs) / 1000).toFixed(1)), "peak MB": peakMb };
    },
  };
}
