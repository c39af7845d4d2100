import type { Logger } from "pino";

/** Longer than a request waits for its decision, and than a local broker takes to stop. */
const STOP_MS_MAX = 45_000;

/** What a server has started, and the one orderly way in which it ends. */
export class Lifetime {
  readonly #ending = new AbortController();
  readonly #stops: (() => Promise<void>)[] = [];
  readonly #logger: Logger;
  readonly #drainMs: number;
  #failure: Error | undefined;

  constructor(logger: Logger, drainMs: number) {
    this.#drainMs = drainMs;
    this.#logger = logger;
    // npm passes on a Ctrl-C that the terminal also sends here, so a second signal cannot mean "at once".
    for (const name of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(name, () => this.end());
  }

  get signal(): AbortSignal {
    return this.#ending.signal;
  }

  end(failure?: Error): void {
    if (this.signal.aborted) return;
    this.#failure = failure;
    this.#ending.abort();
    setTimeout(() => {
      this.#logger.error("could not stop in time");
      process.exit(1);
    }, this.#drainMs + STOP_MS_MAX).unref();
  }

  /** Parts stop in the reverse of the order in which they started. */
  keep<Part>(part: Part, stop: (part: Part) => Promise<void>): Part {
    this.#stops.push(() => stop(part));
    this.signal.throwIfAborted();
    return part;
  }

  /** Runs `start`, waits for the end, stops every part, and throws whatever brought the end about. */
  async run(start: () => Promise<void>): Promise<void> {
    const ended = new Promise((resolve) => this.signal.addEventListener("abort", resolve));
    await start().catch((error) => this.end(error));
    await ended;
    for (const stop of this.#stops.reverse())
      await stop().catch((err) => this.#logger.error({ err }, "a part did not stop cleanly"));
    if (this.#failure) throw this.#failure;
  }
}
