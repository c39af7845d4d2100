/** `headgate run`: runs an agent under a mandate, and stops it when its authority ends. */

import { constants } from "node:os";
import { setTimeout as sleep } from "node:timers/promises";
import type { Command } from "@commander-js/extra-typings";
import { presentVariables } from "@headgate/common/environment";
import { hasCode, messageOf } from "@headgate/common/errors";
import { printNote } from "@headgate/common/terminal";
import { z } from "zod";
import { anything, commaList, exchange, readOwnTarget, readTarget, segment, type Target } from "../api.ts";
import { type ProcessGroup, startGroup } from "../process-group.ts";
import { wholeNumber } from "../whole-number.ts";

/** The exit code EX_NOPERM, from sysexits.h. */
const EXIT_WITHOUT_AUTHORITY = 77;
/** The exit codes that a shell uses. */
const EXIT_CANNOT_START = 126;
const EXIT_NOT_FOUND = 127;
const WAIT_SECONDS_MAX = 20;
const RETRY_MS = 1000;
const PASSED_SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT", "SIGWINCH"] as const;

const Run = z.object({ runId: z.string(), issuedAt: z.string(), expiresAt: z.string() });
type Run = z.infer<typeof Run>;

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
      const own = { ...target, key: capability };
      process.exit(await supervise(own, run, () => startGroup(command, args, environmentFor(own, run, target.key))));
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

/** The agent's environment. The run token goes there, because `ps` shows arguments to everyone. */
function environmentFor(own: Target, { runId }: Run, startingKey: string): NodeJS.ProcessEnv {
  // The starting key is removed under any name, or the agent could start another run for itself.
  const inherited = Object.entries(process.env).filter(
    ([name, value]) => !name.startsWith("HEADGATE_") && value?.trim() !== startingKey,
  );
  return {
    ...Object.fromEntries(inherited),
    HEADGATE_URL: own.url,
    HEADGATE_RUN_ID: runId,
    HEADGATE_CAPABILITY: own.key,
  };
}

/** Runs the program until it exits or its run ends, and returns the exit code. `own` has the run token. */
async function supervise(own: Target, run: Run, start: () => Promise<ProcessGroup>): Promise<number> {
  const finish = (status: string) =>
    exchange(own, anything, "POST", `/api/runs/${run.runId}/finish`, { status }).catch((error) =>
      printNote(`headgate: the run could not be finished: ${messageOf(error)}`),
    );
  let agent: ProcessGroup | undefined;
  for (const name of PASSED_SIGNALS) process.on(name, () => agent?.signal(name));
  try {
    agent = await start();
  } catch (error) {
    const isMissing = hasCode(error, "ENOENT");
    printNote(`headgate: cannot start the agent: ${isMissing ? "there is no such program" : messageOf(error)}`);
    await finish("FAILED");
    return isMissing ? EXIT_NOT_FOUND : EXIT_CANNOT_START;
  }

  const ending = await Promise.race([agent.exited, waitForRunEnd(own, run)]);
  if (typeof ending === "string") {
    printNote(`headgate: ${ending}. Stopping the agent.`);
    await agent.stop();
    return EXIT_WITHOUT_AUTHORITY;
  }
  const { exitCode, signalCode } = agent.leader;
  await Promise.all([finish(exitCode === 0 ? "COMPLETED" : signalCode ? "CANCELLED" : "FAILED"), agent.stop()]);
  return exitCode ?? 128 + (signalCode ? constants.signals[signalCode] : 0);
}

/**
 * Resolves with the reason when the run ends. It waits out an outage until the run expires, since the gateway lets none
 * of the run's calls through meanwhile.
 */
async function waitForRunEnd(own: Target, { runId, issuedAt, expiresAt }: Run): Promise<string> {
  const Standing = z.object({ inactiveBecause: z.string().nullable() });
  // The expiry is computed from the run's length, because the server's clock may differ from this one.
  const endsAtMs = Date.now() + Date.parse(expiresAt) - Date.parse(issuedAt);
  while (Date.now() < endsAtMs) {
    const waitSeconds = Math.min(WAIT_SECONDS_MAX, Math.ceil((endsAtMs - Date.now()) / 1000));
    const seen = await exchange(own, Standing, "GET", `/api/runs/${runId}?wait=${waitSeconds}`).catch(() => null);
    if (seen?.answer.inactiveBecause) return seen.answer.inactiveBecause;
    if (!seen) await sleep(RETRY_MS);
  }
  return "Run authority is no longer active: the run has expired";
}
