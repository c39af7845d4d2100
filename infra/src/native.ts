import { spawn } from "node:child_process";
import { once } from "node:events";
import type { Launcher } from "./launch.ts";
import { STOP_GRACE_SECONDS, withLifeline } from "./lifeline.ts";

export function nativeLauncher(command: readonly string[], env: NodeJS.ProcessEnv = {}): Launcher {
  return async ({ folder, lockFd }) => {
    const child = spawn("/bin/sh", withLifeline(command), {
      cwd: folder,
      env: { ...process.env, ...env },
      // In a session of its own the server misses the terminal's Ctrl-C, and so outlasts our own shutdown.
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
        // In case something has killed the watcher, which would otherwise do this.
        const overdue = setTimeout(() => child.kill("SIGKILL"), (STOP_GRACE_SECONDS + 5) * 1000);
        return exited.finally(() => clearTimeout(overdue));
      },
    };
  };
}
