/** `npm run faults`: plays a run and checks it. docs/guarantees.md has the flags. */
import { randomInt } from "node:crypto";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { z } from "zod";
import { BIN } from "../support/process.ts";
import { checkFolder } from "./checker/report.ts";
import { withBrokers } from "./harness/cluster.ts";
import { play } from "./harness/play.ts";
import { parseSchedule, scheduleFor } from "./harness/schedule.ts";
import { showGuards } from "./harness/without-guards.ts";

const [flag, text] = [{ type: "boolean" }, { type: "string" }] as const;
const options = {
  short: flag,
  seed: text,
  calls: text,
  rate: text,
  faults: text,
  out: text,
  check: text,
  guards: text,
};
const count = z.coerce.number().int().min(1).optional();
const Flags = z.looseObject({ seed: count, calls: count, rate: count });

async function main(): Promise<boolean> {
  const parsed = Flags.safeParse(parseArgs({ options }).values);
  if (!parsed.success) throw new Error(z.prettifyError(parsed.error));
  const { short = false, seed = randomInt(1, 2 ** 31), faults, out, check, guards } = parsed.data;
  const { calls = short ? 5000 : 100_000, rate: callsPerSecond = short ? 150 : 300 } = parsed.data;
  if (check !== undefined) return (await checkFolder(check, console.log)).violations.length === 0;

  console.log(`Seed ${seed}`);
  if (guards !== undefined) return showGuards(guards, seed);
  const schedule = faults === undefined ? scheduleFor(seed, short) : parseSchedule(faults);
  console.log(`Schedule ${schedule.map((round) => round.join("+"))}`);
  const folder = out ?? mkdtempSync(join(tmpdir(), "headgate-history-"));
  const say = (line: string) => console.log(`${String(Math.round(process.uptime())).padStart(5)} s  ${line}`);
  const plan = { bin: BIN, folder, seed, calls, callsPerSecond, schedule, replays: true, say };
  const problems = await withBrokers((kafka) => play({ ...plan, kafka }));

  const { violations } = await checkFolder(folder, console.log);
  for (const problem of problems) console.log(`FAILED ${problem}`);
  const hasPassed = violations.length + problems.length === 0;
  if (hasPassed && out === undefined) rmSync(folder, { recursive: true });
  else console.log(`The history and the services' logs are in ${folder}. To check it again: --check ${folder}`);
  say(`${hasPassed ? "Passed" : "Failed"}, with seed ${seed}`);
  return hasPassed;
}

for (const signal of ["SIGINT", "SIGTERM"]) process.once(signal, () => process.exit(130));
process.exitCode = await main().then(
  (hasPassed) => (hasPassed ? 0 : 1),
  (error) => {
    console.error(error.message);
    return 2;
  },
);
