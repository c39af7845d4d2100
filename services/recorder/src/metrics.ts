/** The recorder's Prometheus metrics. */
import { Counter, Gauge, Histogram, type Registry } from "prom-client";

export type Metrics = ReturnType<typeof createMetrics>;

export function createMetrics(registry: Registry) {
  const registers = [registry];
  const scans = new Counter({
    name: "headgate_scans_total",
    help: "Outputs scanned, by whether anything was found",
    labelNames: ["result"],
    registers,
  });
  for (const result of ["clean", "tagged", "failed"]) scans.inc({ result }, 0);
  return {
    scans,
    bytes: new Counter({ name: "headgate_scanned_bytes_total", help: "Bytes of output scanned", registers }),
    scanSeconds: new Histogram({
      name: "headgate_scan_duration_seconds",
      help: "The time that a scan took, with its wait for a thread",
      buckets: [0.001, 0.005, 0.025, 0.1, 0.25, 1, 2.5, 10, 30],
      registers,
    }),
    inFlight: new Gauge({
      name: "headgate_scans_in_hand",
      help: "Outputs that are being scanned, or wait for a thread",
      registers,
    }),
  };
}
