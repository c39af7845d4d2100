/** Collects the Prometheus metrics of one process. */

import { collectDefaultMetrics, Gauge, Registry } from "prom-client";
import { singleFlight } from "./single-flight.ts";

/**
 * The default metrics that are removed: three gauges that are named like counters, which promtool refuses, and Node's
 * version, which strangers need not know.
 */
const LEFT_OUT = [
  "nodejs_active_handles_total",
  "nodejs_active_requests_total",
  "nodejs_active_resources_total",
  "nodejs_version_info",
];

/** The metrics of one process, and of every service that it runs. */
export class ProcessMetrics {
  readonly registry = new Registry();
  readonly #threads = new Map<string, () => Promise<string | null>>();
  readonly #isThreadUp = new Gauge({
    name: "headgate_thread_up",
    help: "1 if the thread gave its metrics in time for this scrape",
    labelNames: ["thread"],
    registers: [],
  });
  readonly #afterThreads = new Registry();

  constructor() {
    collectDefaultMetrics({ register: this.registry });
    for (const name of LEFT_OUT) this.registry.removeSingleMetric(name);
    this.#afterThreads.registerMetric(this.#isThreadUp);
  }

  /** Adds the metrics of a service that keeps them on another thread, and gives them as text. */
  addThread(thread: string, read: () => Promise<string>): void {
    this.#threads.set(thread, singleFlight(read));
  }

  /** Gives all the metrics, in Prometheus's text format. */
  readonly scrape = async (): Promise<string> => {
    const fromThreads = Array.from(this.#threads, async ([thread, read]) => {
      const text = await read();
      this.#isThreadUp.set({ thread }, text === null ? 0 : 1);
      return text ?? "";
    });
    const texts = await Promise.all([this.registry.metrics(), ...fromThreads]);
    return texts.join("") + (await this.#afterThreads.metrics());
  };
}
