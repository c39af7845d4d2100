/** Makes changes to a live server that are always undone. */

import { messageOf } from "@headgate/common/errors";
import { printNote } from "@headgate/common/terminal";

/**
 * Registers the step that undoes a change. Call it before making the change, which may land even if it seems to fail.
 */
export type Undo = (step: () => Promise<unknown>) => void;

/** Runs work that changes a live server, and undoes the changes in reverse order, even after an error or a Ctrl-C. */
export async function temporarily(work: (undo: Undo, interrupted: AbortSignal) => Promise<void>): Promise<void> {
  const steps: (() => Promise<unknown>)[] = [];
  const interruption = new AbortController();
  for (const name of ["SIGINT", "SIGTERM", "SIGHUP"])
    process.on(name, () => interruption.abort(new Error("interrupted")));
  try {
    await work((step) => steps.push(step), interruption.signal);
  } finally {
    for (const step of steps.reverse()) {
      await step().catch((error) => {
        printNote(`headgate: could not clean up: ${messageOf(error)}`);
        process.exitCode = 1;
      });
    }
  }
}
