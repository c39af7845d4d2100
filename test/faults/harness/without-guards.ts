/** Builds Headgate without each guard in turn, plays a small run on it, and requires the checker to name the promise. */
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { KafkaCluster } from "@headgate/infra";
import { BUILDS, buildWithout } from "../../guards/build.ts";
import { guards } from "../../guards/guards.ts";
import { checkFolder } from "../checker/report.ts";
import { withBrokers } from "./cluster.ts";
import { play } from "./play.ts";
import { parseSchedule } from "./schedule.ts";

const BUILD = join(BUILDS, "headgate-faults");
const SIZE = { calls: 600, callsPerSecond: 150 };
/** Some guards are against a race, which one run may happen not to lose. */
const TRIES = 3;

const quiet = () => {};

async function violationsWithout(guard: (typeof guards)[number], kafka: KafkaCluster, seed: number) {
  const folder = mkdtempSync(join(tmpdir(), "headgate-history-"));
  try {
    const [schedule, replays] = [parseSchedule(guard.faults), guard.promise === 7];
    await play({ kafka, bin: join(BUILD, "headgate.js"), folder, seed, ...SIZE, schedule, replays, say: quiet });
    return (await checkFolder(folder, quiet)).violations.filter(({ broken }) => broken.includes(guard.promise));
  } finally {
    rmSync(folder, { recursive: true });
  }
}

async function isCaught(guard: (typeof guards)[number], kafka: KafkaCluster, seed: number): Promise<boolean> {
  await buildWithout(guard, BUILD);
  for (let run = 0; run < TRIES; run++) {
    const found = await violationsWithout(guard, kafka, seed + run).catch((error) => {
      console.log(`  the run failed: ${error.message}`);
      return [];
    });
    if (found.length === 0) continue;
    console.log(`  caught ${found.length} times in run ${run + 1}, as in ${found[0].text}`);
    return true;
  }
  console.log(`  NOT CAUGHT in ${TRIES} runs`);
  return false;
}

/** `choice` is "all", or has promises' numbers and parts of guards' names, with commas between. */
export async function showGuards(choice: string, seed: number): Promise<boolean> {
  const isChosen = ({ promise, guard }) =>
    choice.split(",").some((part) => part === "all" || part === String(promise) || guard.includes(part));
  const chosen = guards.filter(isChosen);
  if (chosen.length === 0) throw new Error(`no guard matches "${choice}"`);
  const outcomes: boolean[] = [];
  await withBrokers(async (kafka) => {
    for (const guard of chosen) {
      console.log(`Promise ${guard.promise}, without the guard "${guard.guard}":`);
      if (guard.faults === null) console.log("  no fault run can show it");
      else outcomes.push(await isCaught(guard, kafka, seed));
    }
  });
  rmSync(BUILD, { recursive: true, force: true });
  console.log(`${outcomes.filter(Boolean).length} of ${outcomes.length} missing guards were caught`);
  return outcomes.every(Boolean);
}
