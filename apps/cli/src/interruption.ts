/** Lets a command clean up when it is interrupted. */

const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"];
/** npm passes on a Ctrl-C that the terminal also sends here, so a repeat this soon is not the user's. */
const REPEAT_MS_MAX = 1000;

/**
 * Runs work with a signal that the first Ctrl-C aborts, so that it can clean up. A second one ends the process at once.
 */
export async function interruptibly<Result>(work: (interrupted: AbortSignal) => Promise<Result>): Promise<Result> {
  const interruption = new AbortController();
  const release = (): void => {
    for (const name of SIGNALS) process.off(name, interrupt);
  };
  const interrupt = (): void => {
    interruption.abort();
    setTimeout(release, REPEAT_MS_MAX).unref();
  };
  for (const name of SIGNALS) process.on(name, interrupt);
  try {
    return await work(interruption.signal);
  } finally {
    if (!interruption.signal.aborted) release();
  }
}
