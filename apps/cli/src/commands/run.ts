import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { constants } from "node:os";
import { setTimeout as sleep } from "node:timers/promises";
import type { Command } from "@commander-js/extra-typings";
import { z } from "zod";
import { anything, commaList, exchange, readOwnTarget, readTarget, segment, type Target } from "../api.ts";
import { presentVariables } from "../environment.ts";
import { hasCode, messageOf } from "../failure.ts";
import { printNote } from "../print.ts";
import { wholeNumber } from "../whole-number.ts";

/** EX_NOPERM of sysexits.h. */
const EXIT_WITHOUT_AUTHORITY = 77;
const STOP_GRACE_MS = 3000;
const WAIT_SECONDS_MAX = 20;
const RETRY_MS = 1000;
const PASSED_SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT", "SIGWINCH"] as const;

const Run = z.object({ runId: z.string(), expiresAt: z.string() });

export function addRun(program: Command): void {
  program
    .command("run")
    .description("start an agent under a mandate, and stop it when its authority ends")
    .argument("<command>")
    .argument("[args...]")
    .option("--mandate <id>", "start a new run under this mandate")
    .option("--retry <run>", "start that run again, in the same context")
    .option("--delegate", "from inside a run, start a child of it")
    .option("--tools <patterns>", "ask for these tools only, with commas between")
    .option("--agent <id>", "the agent that does the work, if it is not the mandate's")
    .option("--ttl <seconds>", "how long the run may last; 660 by default", wholeNumber("A lifetime"))
    .passThroughOptions()
    .action(async (command, args, { tools, agent, ttl, ...how }) => {
      const target = how.delegate ? readOwnTarget() : readTarget();
      const body = {
        requestedPermissions: tools === undefined ? undefined : commaList(tools),
        agentId: agent,
        ttlSeconds: ttl,
      };
      const { run, capability } = (
        await exchange(target, z.object({ run: Run, capability: z.string() }), "POST", pathFor(how), body)
      ).answer;
      printNote(`headgate: run ${run.runId} has started`);
      process.exit(await supervise({ ...target, key: capability }, run.runId, command, args));
    });
}

function pathFor({ mandate, retry, delegate }: { mandate?: string; retry?: string; delegate?: true }): string {
  const { HEADGATE_RUN_ID } = presentVariables(process.env);
  if ([mandate, retry, delegate].filter((option) => option !== undefined).length !== 1)
    throw new Error("give one of --mandate, --retry and --delegate");
  if (mandate !== undefined) return `/api/mandates/${segment(mandate)}/runs`;
  if (retry !== undefined) return `/api/runs/${segment(retry)}/retry`;
  if (!HEADGATE_RUN_ID) throw new Error("--delegate works inside a run, and HEADGATE_RUN_ID is not set");
  return `/api/runs/${segment(HEADGATE_RUN_ID)}/delegate`;
}

/** Gives the exit code. `own` has the run's capability, which goes in the environment, as `ps` shows arguments to all. */
async function supervise(own: Target, runId: string, command: string, args: readonly string[]): Promise<number> {
  // With the key that started it, the agent could start itself another run.
  const inherited = Object.entries(process.env).filter(([name]) => !name.startsWith("HEADGATE_"));
  const env = {
    ...Object.fromEntries(inherited),
    HEADGATE_URL: own.url,
    HEADGATE_RUN_ID: runId,
    HEADGATE_CAPABILITY: own.key,
  };
  // A process group of its own, so that what the agent starts is stopped with it.
  const child = spawn(command, args, { env, stdio: "inherit", detached: process.platform !== "win32" });
  for (const name of PASSED_SIGNALS) process.on(name, () => signal(child, name));
  const finish = (status: string) =>
    exchange(own, anything, "POST", `/api/runs/${runId}/finish`, { status }).catch((error) =>
      printNote(`headgate: the run could not be finished: ${messageOf(error)}`),
    );

  const exited = once(child, "exit").catch(async (error) => {
    await finish("FAILED");
    throw new Error(
      `cannot start ${command}: ${hasCode(error, "ENOENT") ? "there is no such program" : messageOf(error)}`,
    );
  });
  const ending = await Promise.race([exited, child.pid === undefined ? exited : authorityEnd(own, runId)]);
  if (typeof ending === "string") {
    printNote(`headgate: ${ending}. Stopping the agent.`);
    signal(child, "SIGTERM");
    await Promise.race([exited, sleep(STOP_GRACE_MS)]);
    signal(child, "SIGKILL");
    await exited;
    return EXIT_WITHOUT_AUTHORITY;
  }
  const { exitCode, signalCode } = child;
  await finish(exitCode === 0 ? "COMPLETED" : signalCode ? "CANCELLED" : "FAILED");
  return exitCode ?? 128 + (signalCode ? constants.signals[signalCode] : 0);
}

/** It waits out an outage, as the gateway lets none of the run's calls through meanwhile. */
async function authorityEnd(own: Target, runId: string): Promise<string> {
  const Standing = z.object({ run: Run, inactiveBecause: z.string().nullable() });
  let waitSeconds = 0;
  for (;;) {
    const seen = await exchange(own, Standing, "GET", `/api/runs/${runId}?wait=${waitSeconds}`).catch(() => null);
    if (seen?.answer.inactiveBecause) return seen.answer.inactiveBecause;
    if (!seen) await sleep(RETRY_MS);
    else
      waitSeconds = Math.min(
        WAIT_SECONDS_MAX,
        Math.max(0.5, (Date.parse(seen.answer.run.expiresAt) - Date.now()) / 1000),
      );
  }
}

function signal({ pid }: ChildProcess, name: NodeJS.Signals): void {
  try {
    if (pid !== undefined) process.kill(process.platform === "win32" ? pid : -pid, name);
  } catch (error) {
    if (!hasCode(error, "ESRCH")) throw error;
  }
}
