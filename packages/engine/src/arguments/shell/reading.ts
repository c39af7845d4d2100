import { type Found, HOLE, SHELL_LIMITS, Unreadable } from "./findings.ts";
import { Shell } from "./shell.ts";
import { Walk } from "./walk.ts";

export type ShellReading = { readonly programs: Found; readonly reads: Found; readonly writes: Found };

/** What a bash command may run, read and write when it starts in `cwd`. With none, relative paths stay relative. */
export function readShell(command: string, cwd = ""): ShellReading {
  const shell = new Shell(cwd);
  try {
    if (command.length > SHELL_LIMITS.commandCharsMax || command.includes(HOLE)) throw new Unreadable();
    new Walk(shell).script(command);
  } catch (error) {
    if (!(error instanceof Unreadable)) throw error;
    shell.doubtAll();
  }
  return { programs: shell.programs.found, reads: shell.reads.found, writes: shell.writes.found };
}
