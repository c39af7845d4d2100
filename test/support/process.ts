/** Starts child processes, and waits for what they print. */

import { spawn } from "node:child_process";
import { once } from "node:events";
import { fileURLToPath } from "node:url";

/** `npm run test:guards` points this at a build with one guard taken out. */
export const BIN = process.env.HEADGATE_TEST_BIN ?? fileURLToPath(new URL("../../dist/headgate.js", import.meta.url));

export type Environment = Record<string, string | undefined>;

/** A child that sees none of the Headgate settings of whoever runs the tests. */
export function launch(command: string, args: readonly string[], env: Environment = {}, cwd?: string) {
  const inherited = Object.entries(process.env).filter(
    ([name]) => !/^(HEADGATE_(?!CACHE|MAVEN|DOCKER)|SHIELD_|npm_package)/.test(name),
  );
  const child = spawn(command, args, { env: { ...Object.fromEntries(inherited), ...env }, cwd });
  const output = { stdout: "", stderr: "" };
  for (const name of ["stdout", "stderr"] as const) {
    child[name].setEncoding("utf8").on("data", (text) => {
      output[name] += text;
    });
  }
  const exited = once(child, "close").then(([code]) => ({ code, ...output }));
  return {
    child,
    output,
    exited,
    /** Resolves with the match once standard output has it, and rejects if the process ends first. */
    async prints(pattern: RegExp) {
      for (;;) {
        const match = pattern.exec(output.stdout);
        if (match) return match;
        const ended = await Promise.race([once(child.stdout, "data").then(() => null), exited]);
        if (ended && !pattern.test(output.stdout)) throw new Error(`exited with ${ended.code}: ${ended.stderr}`);
      }
    },
    stop(signal: NodeJS.Signals = "SIGTERM") {
      child.kill(signal);
      child.kill("SIGCONT");
      return exited;
    },
  };
}

export type Launched = ReturnType<typeof launch>;

export function headgate(args: readonly string[], env: Environment = {}): Launched {
  return launch(process.execPath, [BIN, ...args], env);
}

export async function urlOf(server: Launched): Promise<string> {
  return (await server.prints(/serving at (\S+)[\s\S]*openapi\.json/))[1];
}
