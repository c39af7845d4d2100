/** Runs short-lived programs and collects their output. */

import { type ExecFileOptions, execFile } from "node:child_process";

export type Outcome =
  | { readonly kind: "done"; readonly output: string }
  | { readonly kind: "failed"; readonly reason: string }
  | { readonly kind: "missing" };

/** Runs a short-lived program to its end. Rejects only when cancelled. */
export async function run(
  program: string,
  args: readonly string[],
  options: Pick<ExecFileOptions, "cwd" | "env" | "signal"> = {},
): Promise<Outcome> {
  const outcome = await new Promise<Outcome>((resolve) => {
    execFile(program, args, options, (error, stdout, stderr) => {
      if (error === null) resolve({ kind: "done", output: stdout + stderr });
      else if (error.code === "ENOENT") resolve({ kind: "missing" });
      else resolve({ kind: "failed", reason: stderr.trim().split("\n").at(-1) || `${program} failed` });
    });
  });
  options.signal?.throwIfAborted();
  return outcome;
}

/** Runs a program and gives its output. If it fails, this throws the last line of its standard error. */
export async function outputOf(...command: Parameters<typeof run>): Promise<string> {
  const outcome = await run(...command);
  if (outcome.kind === "done") return outcome.output;
  throw new Error(outcome.kind === "missing" ? `${command[0]} is not on PATH` : outcome.reason);
}
