/** The orderly shutdown of a server. */

import type { Logger } from "pino";

/**
 * How long a shutdown may take, after draining. It is longer than a request waits for its decision, and than a local
 * broker takes to stop.
 */
const STOP_MS_MAX = 45_000;

/** Keeps the list of what a server has started, and stops all of it on a signal or a failure. */
export class Lifetime {
  readonly #ending = new AbortController();
  readonly #stops: (() => Promise<void>)[] = [];
  readonly #logger: Logger;
  readonly #drainMs: number;
  #failure: Error | undefined;

  constructor(logger: Logger, drainMs: number) {
    this.#drainMs = drainMs;
    this.#logger = logger;
    // npm forwards a Ctrl-C that the terminal also sends here, so a second signal cannot be taken to mean "stop at
    // once".
    for (const name of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(name, () => this.end());
  }

  get signal(): AbortSignal {
    return this.#ending.signal;
  }

  /** Begins the shutdown. If a failure is given, `run` throws it once everything has stopped. */
  end(failure?: Error): void {
    if (this.signal.aborted) return;
    this.#failure = failure;
    this.#ending.abort();
    setTimeout(() => {
      this.#logger.error("could not stop in time");
      process.exit(1);
    }, this.#drainMs + STOP_MS_MAX).unref();
  }

  /**
   * Registers a part to stop at shutdown, and gives it back. Parts stop in the reverse of the order in which they were
   * added. This throws if the shutdown has begun.
   */
  add<Part>(part: Part, stop: (part: Part) => Promise<void>): Part {
    this.#stops.push(() => stop(part));
    this.signal.throwIfAborted();
    return part;
  }

  /**
   * Runs `start`, waits for the shutdown, stops every part, and throws the failure that caused the shutdown, if any.
   */
  async run(start: () => Promise<void>): Promise<void> {
    const ended = new Promise((resolve) => this.signal.addEventListener("abort", resolve));
    await start().catch((error) => this.end(error));
    await ended;
    for (const stop of this.#stops.reverse())
      await stop().catch((err) => this.#logger.error({ err }, "a part did not stop cleanly"));
    if (this.#failure) throw this.#failure;
  }
}
