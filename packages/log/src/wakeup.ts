/** A condition variable for one waiter. */

/**
 * Lets one waiter sleep until something changes. A wake with no waiter is lost, so check the condition before each
 * wait.
 */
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
