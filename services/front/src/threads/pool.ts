/** The front's pool of worker threads. worker.ts has the tasks that they run. */

import type { Logger } from "pino";
import { Piscina } from "piscina";
import type * as tasks from "./worker.ts";

type Tasks = typeof tasks;

/** A tenant's inputs of this size or more queue apart from its smaller ones, since one of them can take seconds. */
const LARGE_BYTES = 256 * 1024;
const THREADS_MAX = 4;
/** A thread takes a few hundred milliseconds to start, which a person's agent should not pay after each pause. */
const THREAD_IDLE_MS = 30 * 60_000;
/** The thread that answers calls comes first when the cores are busy. */
const NICE_INCREMENT = 5;

/**
 * Worker threads for the work whose cost grows with what a caller sends. Each tenant has at most one large task and
 * one small task running, so that one tenant's flood leaves threads for the others.
 */
export class ThreadPool {
  readonly #pool: Piscina;
  /** The last task of each queue that has any, by tenant and size. */
  readonly #queues = new Map<string, Promise<unknown>>();

  /** `workerFile` is worker.ts as JavaScript. */
  constructor(workerFile: string, logger: Logger) {
    this.#pool = new Piscina({
      filename: workerFile,
      minThreads: 0,
      maxThreads: THREADS_MAX,
      idleTimeout: THREAD_IDLE_MS,
      niceIncrement: NICE_INCREMENT,
    });
    // With no listener, a thread that fails between tasks would end the process.
    this.#pool.on("error", (err) => logger.error({ err }, "a thread that reads large requests failed"));
  }

  run<Name extends keyof Tasks>(
    name: Name,
    input: Parameters<Tasks[Name]>[0],
    { tenant, bytes }: { readonly tenant: string; readonly bytes: number },
  ): Promise<Awaited<ReturnType<Tasks[Name]>>> {
    const queue = `${tenant}/${bytes >= LARGE_BYTES ? "large" : "small"}`;
    const result = Promise.resolve(this.#queues.get(queue)).then(() => this.#pool.run(input, { name }));
    const leave = (): void => {
      if (this.#queues.get(queue) === end) this.#queues.delete(queue);
    };
    const end = result.then(leave, leave);
    this.#queues.set(queue, end);
    return result;
  }

  close(): Promise<void> {
    return this.#pool.destroy();
  }
}
