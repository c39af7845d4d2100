/** The Prometheus metrics of the sinks service. */

import { Counter, Gauge, Registry } from "prom-client";

export type Metrics = ReturnType<typeof createMetrics>;

/** How far behind one reader of the feed is. `reader` is a type of sink, a topic, the audit index or the signer. */
export type Backlog = {
  readonly reader: string;
  readonly decisions: number;
  readonly pendingSinceMs: number | null;
  readonly deadLetters?: number;
};

/** Creates the metrics. No label names a tenant or a sink, because /metrics needs no key. */
export function createMetrics() {
  const registry = new Registry();
  const common = { labelNames: ["reader"], registers: [registry] };
  const backlogs = new Set<() => Backlog>();

  function gauge(name: string, help: string, measure: (backlog: Backlog) => number, join = Math.max): void {
    new Gauge({
      ...common,
      name,
      help,
      collect() {
        const values = new Map<string, number>();
        for (const backlog of [...backlogs].map((read) => read()))
          values.set(backlog.reader, join(values.get(backlog.reader) ?? 0, measure(backlog)));
        this.reset();
        for (const [reader, value] of values) this.set({ reader }, value);
      },
    });
  }
  gauge(
    "headgate_sink_backlog_decisions",
    "How far the slowest reader is behind its partition",
    (each) => each.decisions,
  );
  gauge("headgate_sink_backlog_seconds", "The age of the oldest event that waits to be delivered", (each) =>
    each.pendingSinceMs === null ? 0 : (Date.now() - each.pendingSinceMs) / 1000,
  );
  const sum = (...values: number[]): number => values.reduce((total, value) => total + value);
  gauge("headgate_sink_dead_letters", "Events that a receiver would not take", (each) => each.deadLetters ?? 0, sum);

  return {
    registry,
    /** Each reader adds a function here, which is called at every scrape until the reader deletes it. */
    backlogs,
    events: new Counter({
      ...common,
      name: "headgate_sink_events_total",
      help: "Tries to deliver an event, by how they ended",
      labelNames: ["reader", "fate"],
    }),
    allowedAgainstPolicy: new Counter({
      name: "headgate_calls_allowed_against_policy_total",
      help: "Calls that went ahead in an outage, although the rules would have blocked or held them",
      registers: [registry],
    }),
    skipped: new Counter({
      name: "headgate_sink_skipped_decisions_total",
      help: "Decisions that a reader passed over, as they were unreadable or had left the log",
      registers: [registry],
    }),
  };
}
