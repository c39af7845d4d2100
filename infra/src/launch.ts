/** The steps that start any local server: lock its folder, write its files, run it, and wait until it is ready. */

import { existsSync } from "node:fs";
import { mkdir, readFile, rename, writeFile } from "node:fs/promises";
import { join, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { LOG_FILE, STOP_GRACE_SECONDS } from "./lifeline.ts";
import { lock } from "./lock.ts";
import type { LocalServer, StartOptions } from "./server.ts";

const LOCK_WAIT_MS = (STOP_GRACE_SECONDS + 10) * 1000;
const READY_WAIT_MS = 180_000;
const READY_POLL_MS = 25;
const CAUSE_LINES_MAX = 4;

/** Starts a server's process or container, with `folder` as its working directory. The server need not be ready yet. */
export type Launcher = (place: { readonly folder: string; readonly lockFd: number }) => Promise<LocalServer>;

/** What `launch` needs to know about one server. */
export type LaunchPlan = {
  readonly name: string;
  /** Configuration to write into the server's folder, by file name. */
  readonly files?: Readonly<Record<string, string>>;
  readonly launcher: Launcher;
  readonly isReady: () => Promise<boolean>;
};

/** Starts a server as the only user of its folder, and waits until it is ready. A failed start leaves nothing running. */
export async function launch(plan: LaunchPlan, { dataDir, say, signal }: StartOptions): Promise<LocalServer> {
  const folder = resolve(dataDir, plan.name.toLowerCase());
  await mkdir(folder, { recursive: true, mode: 0o700 });
  const waitingLine = `Waiting for the ${plan.name} that last used ${folder} to stop`;
  const lockFile = await lock(join(folder, "lock"), { say, signal, waitMs: LOCK_WAIT_MS, waitingLine });
  if (!lockFile) throw new Error(`Another ${plan.name} is using ${folder}: stop it, or choose another data folder`);

  const logPath = join(folder, LOG_FILE);
  let started: LocalServer;
  try {
    if (existsSync(logPath)) await rename(logPath, `${logPath}.1`);
    await writeFile(logPath, "");
    for (const [name, text] of Object.entries(plan.files ?? {})) await writeFile(join(folder, name), text);
    started = await plan.launcher({ folder, lockFd: lockFile.fd });
  } catch (error) {
    await lockFile.close();
    throw error;
  }

  const exited = started.exited.then(() => lockFile.close());
  let stopped: Promise<void> | undefined;
  const stop = () => (stopped ??= started.stop().then(() => exited));
  try {
    const outcome = await untilReady(plan.isReady, exited, signal);
    if (outcome === "ready") return { how: started.how, exited, stop };
    const what = outcome === "exited" ? "failed to start" : `was not ready after ${READY_WAIT_MS / 1000} s`;
    throw new Error(`${plan.name} ${what}: ${lastLogLines(await readFile(logPath, "utf8"))} (see ${logPath})`);
  } catch (error) {
    await stop();
    throw error;
  }
}

async function untilReady(isReady: LaunchPlan["isReady"], exited: Promise<void>, signal?: AbortSignal) {
  const deadlineMs = performance.now() + READY_WAIT_MS;
  const exit = exited.then(() => "exited" as const);
  while (performance.now() < deadlineMs) {
    const ready = await isReady();
    signal?.throwIfAborted();
    if (ready) return "ready";
    if ((await Promise.race([exit, sleep(READY_POLL_MS)])) === "exited") return "exited";
  }
  return "late";
}

/** The last lines of a server's log, without the indented frames of Java's stack traces. */
function lastLogLines(log: string): string {
  const lines = log.split("\n").filter((line) => /^\S/.test(line));
  return [...new Set(lines)].slice(-CAUSE_LINES_MAX).join(" | ") || "it logged nothing";
}
