/** Runs a local server as a child process. */

import { spawn } from "node:child_process";
import { once } from "node:events";
import type { Launcher } from "./launch.ts";
import { STOP_GRACE_SECONDS, withLifeline } from "./lifeline.ts";

/** Makes a launcher that runs a command as a child process, which inherits the folder's lock. */
export function nativeLauncher(command: readonly string[], env: NodeJS.ProcessEnv = {}): Launcher {
  return async ({ folder, lockFd }) => {
    const child = spawn("/bin/sh", withLifeline(command), {
      cwd: folder,
      env: { ...process.env, ...env },
      // In a session of its own, the server does not get the terminal's Ctrl-C, so it keeps running while this process
      // shuts down.
      detached: true,
      stdio: ["pipe", "ignore", "ignore", lockFd],
    });
    const exited = new Promise<void>((resolve) => child.once("exit", () => resolve()));
    await once(child, "spawn");
    return {
      how: "native",
      exited,
      stop() {
        child.stdin?.destroy();
        // The watcher normally kills a server that does not stop. This is for when the watcher itself has been killed.
        const overdue = setTimeout(() => child.kill("SIGKILL"), (STOP_GRACE_SECONDS + 5) * 1000);
        return exited.finally(() => clearTimeout(overdue));
      },
    };
  };
}
