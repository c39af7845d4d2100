/**
 * The entry point of shell analysis. It parses a command, walks every branch of it (walk.ts), and lets a handler for
 * each program record what that does in a shared state (shell.ts).
 */

import { recordNamedCredentials } from "./code.ts";
import { type Found, hasUnknown, SHELL_LIMITS, UnreadableCommand } from "./results.ts";
import { ShellState } from "./shell.ts";
import { Walker } from "./walk.ts";

/** What a command may run, read, send and write. */
export type ShellAnalysis = Readonly<
  Record<"programs" | "networkPrograms" | "reads" | "credentials" | "uploads" | "writes", Found>
>;

/** Analyses a bash command that starts in `cwd`. Without a `cwd`, relative paths stay relative. */
export function analyseCommand(command: string, cwd = ""): ShellAnalysis {
  const shell = new ShellState(cwd);
  try {
    if (command.length > SHELL_LIMITS.commandCharsMax || hasUnknown(command)) throw new UnreadableCommand();
    new Walker(shell).walkCommand(command);
  } catch (error) {
    if (!(error instanceof UnreadableCommand)) throw error;
    shell.markAllUncertain();
  }
  if (shell.programs.isUncertain) shell.networkPrograms.markUncertain();
  const mayCopy = shell.makesCopies || shell.programs.isUncertain;
  const networkPrograms = shell.networkPrograms.found;
  const maySend = networkPrograms.values.length > 0 || networkPrograms.unreadable;
  if (maySend && (shell.flow.passesOnUnknownFile || (shell.flow.hasUnknownFile && mayCopy)))
    shell.credentials.markUncertain();
  if (shell.reads.isUncertain || shell.credentials.isUncertain) recordNamedCredentials(shell, command, cwd);
  return {
    programs: shell.programs.found,
    networkPrograms,
    reads: shell.reads.found,
    credentials: shell.credentials.found,
    uploads: shell.flow.uploads,
    writes: shell.writes.found,
  };
}
