import { noteMentions } from "./code.ts";
import { type Found, hasHole, SHELL_LIMITS, Unreadable } from "./findings.ts";
import { Shell } from "./shell.ts";
import { Walk } from "./walk.ts";

export type ShellReading = Readonly<
  Record<"programs" | "networkPrograms" | "reads" | "credentials" | "uploads" | "writes", Found>
>;

/** What a bash command may run, read, send and write when it starts in `cwd`. With none, relative paths stay relative. */
export function readShell(command: string, cwd = ""): ShellReading {
  const shell = new Shell(cwd);
  try {
    if (command.length > SHELL_LIMITS.commandCharsMax || hasHole(command)) throw new Unreadable();
    new Walk(shell).whole(command);
  } catch (error) {
    if (!(error instanceof Unreadable)) throw error;
    shell.doubtAll();
  }
  if (shell.programs.isInDoubt) shell.networkPrograms.doubt();
  const mayCopy = shell.makesCopies || shell.programs.isInDoubt;
  const networkPrograms = shell.networkPrograms.found;
  const maySend = networkPrograms.values.length > 0 || networkPrograms.unreadable;
  if (maySend && (shell.flow.passesOnHiddenFile || (shell.flow.hasHiddenFile && mayCopy))) shell.credentials.doubt();
  if (shell.reads.isInDoubt || shell.credentials.isInDoubt) noteMentions(shell, command, cwd);
  return {
    programs: shell.programs.found,
    networkPrograms,
    reads: shell.reads.found,
    credentials: shell.credentials.found,
    uploads: shell.flow.uploads,
    writes: shell.writes.found,
  };
}
