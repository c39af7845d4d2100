import { setTimeout } from "node:timers/promises";

/** Waits for the time to pass or the signal to abort, whichever is first. */
export async function pause(ms: number, signal: AbortSignal): Promise<void> {
  await setTimeout(ms, undefined, { signal }).catch(() => {});
}

/** Lets one waiter sleep until something changes. A wake with no waiter is lost, so check before each wait. */
export class Wakeup {
  #resolve: (() => void) | null = null;

  wait(): Promise<void> {
    return new Promise((resolve) => {
      this.#resolve = resolve;
    });
  }

  readonly wake = (): void => {
    this.#resolve?.();
    this.#resolve = null;
  };
}
