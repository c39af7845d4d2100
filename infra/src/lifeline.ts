/** A shell wrapper that stops a local server when its parent process ends, even if the parent is killed. */

export const LOG_FILE = "server.log";
export const STOP_GRACE_SECONDS = 10;

// The shell forks a watcher and then becomes the server. The watcher reads standard input, which ends when the parent
// closes it or dies in any way. It then stops its own process group, so no process id is ever stored or guessed. The
// watcher closes descriptor 3, the folder's lock, so that the lock is free the moment the server is gone. Descriptor 5
// keeps the original standard output open, because a container engine could take its closing for the end of the server.
const SCRIPT = `
exec 4<&0 5>&1 </dev/null >>${LOG_FILE} 2>&1
(
  trap '' TERM
  while read -r _; do :; done
  kill -TERM 0
  tenths=0
  while kill -0 $$ && [ $tenths -lt ${STOP_GRACE_SECONDS * 10} ]; do sleep 0.1; tenths=$((tenths + 1)); done
  kill -KILL 0
) <&4 3>&- >/dev/null 2>&1 &
exec "$@" 4<&-
`;

/** Arguments for `sh` that run a command until standard input ends. The shell must lead a process group of its own. */
export function withLifeline(command: readonly string[]): string[] {
  return ["-c", SCRIPT, "sh", ...command];
}
