import { Counter, Gauge, Histogram, Registry } from "prom-client";

export type Metrics = ReturnType<typeof createMetrics>;

export function createMetrics(spooledBytes: () => number) {
  const registry = new Registry();
  const registers = [registry];
  new Gauge({
    name: "headgate_spool_bytes",
    help: "Bytes that wait on this front's disk for the log",
    registers,
    collect() {
      this.set(spooledBytes());
    },
  });
  return {
    registry,
    checks: new Counter({ name: "headgate_checks_total", help: "Calls answered", labelNames: ["action"], registers }),
    degraded: new Counter({ name: "headgate_degraded_total", help: "Answers given with no decision", registers }),
    waits: new Gauge({ name: "headgate_waits", help: "Long polls that wait for a vote or a run's end", registers }),
    checkSeconds: new Histogram({
      name: "headgate_check_duration_seconds",
      help: "From a parsed call to its answer",
      buckets: [0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 5],
      registers,
    }),
  };
}
