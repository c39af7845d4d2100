/** Starts a program in a process group of its own, so that it can be stopped with all its children. */

import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { hasCode } from "@headgate/common/errors";

const HAS_GROUPS = process.platform !== "win32";
const STOP_GRACE_MS = 3000;
const POLL_MS = 25;

/** A program and every process that it starts. */
export type ProcessGroup = {
  readonly leader: ChildProcess;
  readonly exited: Promise<unknown>;
  /** False if none of the group is left. */
  signal(name: NodeJS.Signals | 0): boolean;
  stop(): Promise<void>;
};

export async function startGroup(
  command: string,
  args: readonly string[],
  env: NodeJS.ProcessEnv,
): Promise<ProcessGroup> {
  const leader = spawn(command, args, { env, stdio: "inherit", detached: HAS_GROUPS });
  const { pid } = leader;
  if (pid === undefined) throw (await once(leader, "error"))[0];
  const watchdog = HAS_GROUPS ? killOnOwnDeath(pid) : null;
  const exited = once(leader, "exit");
  const signal = (name: NodeJS.Signals | 0): boolean => {
    try {
      return process.kill(HAS_GROUPS ? -pid : pid, name);
    } catch (error) {
      // macOS answers EPERM for a group of which only zombies are left.
      if (hasCode(error, "ESRCH") || hasCode(error, "EPERM")) return false;
      throw error;
    }
  };
  return {
    leader,
    exited,
    signal,
    async stop() {
      const deadlineMs = performance.now() + STOP_GRACE_MS;
      signal("SIGTERM");
      while (signal(0) && performance.now() < deadlineMs) await sleep(POLL_MS);
      signal("SIGKILL");
      await exited;
      watchdog?.kill();
    },
  };
}

/**
 * Kills the group if this process dies. SIGKILL leaves no time to do so, but it closes the pipe that this shell waits
 * on.
 */
function killOnOwnDeath(group: number): ChildProcess {
  const script = 'read line; kill -s KILL -- "-$0"';
  const shell = spawn("/bin/sh", ["-c", script, String(group)], {
    env: {},
    stdio: ["pipe", "ignore", "ignore"],
    detached: true,
  });
  // A container may have no shell.
  return shell.on("error", () => {});
}
