/** One run: a deployment, its clients and a schedule of faults. It judges nothing, and leaves files for the checker. */
import { mkdirSync, mkdtempSync, rmSync } from "node:fs";
import { loadavg, tmpdir } from "node:os";
import { join } from "node:path";
import type { KafkaCluster } from "@headgate/infra";
import fc from "fast-check";
import { startCountingServer } from "../../support/counting-server.ts";
import { saveHistory } from "../checker/files.ts";
import { Clients } from "./clients.ts";
import { openDeployment } from "./deployment.ts";
import { replayAndVerify, saveSettledLog } from "./ending.ts";
import { FAULTS, type Round } from "./schedule.ts";
import type { Stage } from "./stage.ts";
import { Tenant } from "./tenant.ts";
import { Timing } from "./timing.ts";
import { openTopics, type Topics } from "./topics.ts";
import { Traffic } from "./traffic.ts";
import { until } from "./waiting.ts";

const PICKS = 1000;
/** A run is given up if its calls are decided more slowly than this. */
const CALLS_PER_SECOND_MIN = 10;

export type Plan = {
  kafka: KafkaCluster;
  bin: string;
  folder: string;
  seed: number;
  /** To be decided. The clients go on until the schedule has ended too. */
  calls: number;
  callsPerSecond: number;
  schedule: Round[];
  /** Whether it ends with replays and the audit's verification. Without them, no run passes. */
  replays: boolean;
  say(line: string): void;
};

/** Gives what went wrong with the run itself: faults that did not take effect, and processes that crashed. */
export async function play(plan: Plan): Promise<string[]> {
  const { folder, seed, calls, schedule, say } = plan;
  mkdirSync(folder, { recursive: true });
  const dataDir = mkdtempSync(join(tmpdir(), "headgate-faults-"));
  const deployment = await openDeployment(plan.kafka, plan.bin, dataDir, folder);
  const upstream = await startCountingServer();
  const clients = new Clients(deployment.fronts);
  const tenants = Tenant.onEveryPartition(clients);
  const timing = new Timing();
  const problems: string[] = [];
  const noting = (what: string) => (error: Error) => {
    problems.push(`${what}: ${error.message}`);
    say(`FAILED ${problems.at(-1)}`);
  };
  const decided = (count: number) => {
    const patienceMs = 60_000 + (1000 * Math.max(0, count - clients.decidedCalls)) / CALLS_PER_SECOND_MIN;
    return until(`${count} calls are decided`, () => clients.decidedCalls >= count, patienceMs);
  };
  let topics: Topics | undefined;
  try {
    topics = await openTopics(deployment);
    await deployment.start();
    await Promise.all(tenants.map((tenant) => tenant.create(upstream.url)));
    const traffic = new Traffic(clients, tenants, seed, plan.callsPerSecond);
    const picks = fc.sample(fc.noBias(fc.nat()), { seed, numRuns: PICKS }).values();
    const pick: Stage["pick"] = (items) => items[picks.next().value % items.length];
    async function strikeInTurn() {
      // So that even the shortest run has every story.
      await traffic.ambush(async () => {});
      await traffic.calm();
      for (const [index, round] of schedule.entries()) {
        await decided(Math.ceil((calls * (index + 1)) / (schedule.length + 1)));
        const strikes = round.map(async (name) => {
          const stage = { ...deployment, topics, traffic, clients, tenants, pick, ...timing.of(name, traffic) };
          const evidence = await FAULTS[name](stage).catch(noting(`${name} did not take effect`));
          if (evidence) say(`${name}: ${evidence} (${clients.decidedCalls} calls, load ${loadavg()[0].toFixed(1)})`);
        });
        await Promise.all(strikes);
        timing.endRound();
      }
      await decided(calls);
    }
    await strikeInTurn().catch(noting("the schedule was cut short"));
    await traffic.stop().catch(noting("a story failed"));

    await saveSettledLog(topics, folder);
    if (plan.replays) await replayAndVerify(deployment, topics, tenants).catch(noting("the history was not replayed"));
    await saveHistory(folder, {
      callsWanted: calls,
      tenants: Object.fromEntries(tenants.map(({ id, failsClosed }) => [id, { failsClosed }])),
      operations: clients.operations,
      disturbances: timing.disturbances,
      reached: upstream.calls.map((call) => call.arguments.operation),
    });
    const crashes = deployment.services.flatMap(({ name, crashes }) => crashes.map((how) => `${name} crashed, ${how}`));
    return [...problems, ...crashes];
  } finally {
    upstream.close();
    await Promise.all([clients.close(), deployment.stop(), topics?.close()]);
    await topics?.deleteAll();
    rmSync(dataDir, { recursive: true });
  }
}
