/** The front's Prometheus metrics. */

import type { Verdict } from "@headgate/schemas";
import { Counter, Gauge, Histogram, type Registry } from "prom-client";

export type Metrics = ReturnType<typeof createMetrics>;

const ACTIONS = ["pass", "warn", "monitor", "pending_confirmation", "block"] satisfies Verdict["action"][];
const OVERLOADS = ["tenant_full", "front_full", "decider_behind", "spool_full", "route_full", "service_busy"] as const;

const ENTRY_POINTS = ["api", "operator", "sign_in", "gateway", "hooks"] as const;

/** The reason for which a request was refused under overload. */
export type Overload = (typeof OVERLOADS)[number];
/** Where a credential was refused. */
export type EntryPoint = (typeof ENTRY_POINTS)[number];

export function createMetrics(registry: Registry, spooledBytes: () => number, spoolBytesMax: number) {
  const registers = [registry];
  new Gauge({
    name: "headgate_spool_bytes",
    help: "Bytes that wait on this front's disk for the log",
    registers,
    collect() {
      this.set(spooledBytes());
    },
  });
  new Gauge({ name: "headgate_spool_limit_bytes", help: "The room that the spool has", registers }).set(spoolBytesMax);

  /**
   * Makes a counter with one label. Prometheus sees no increase in a series that first appears at 1, so each starts at
   * 0.
   */
  function counter<Value extends string>(name: string, help: string, label: string, values: readonly Value[]) {
    const counted = new Counter({ name, help, labelNames: [label], registers });
    for (const value of values) counted.inc({ [label]: value }, 0);
    return (value: Value): void => counted.inc({ [label]: value });
  }
  const total = (name: string, help: string) => new Counter({ name, help, registers });
  const countAction = counter("headgate_checks_total", "Calls answered", "action", ACTIONS);
  const checkSeconds = new Histogram({
    name: "headgate_check_duration_seconds",
    help: "From a parsed call to its answer",
    buckets: [0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 5],
    registers,
  });

  return {
    countCheck({ action }: Verdict, startedAtMs: number): void {
      countAction(action);
      checkSeconds.observe((performance.now() - startedAtMs) / 1000);
    },
    countOverload: counter("headgate_overload_refusals_total", "Requests refused for overload", "reason", OVERLOADS),
    countFailedAttempt: counter("headgate_auth_failures_total", "Credentials that were refused", "entry", ENTRY_POINTS),
    countTimeout: counter("headgate_decision_timeouts_total", "Events whose decision did not come in time", "cause", [
      "overloaded",
      "outage",
    ]),
    degraded: total("headgate_degraded_total", "Answers given with no decision"),
    overdueScans: total("headgate_overdue_scans_total", "Outputs answered as unscanned"),
    internalErrors: total("headgate_internal_errors_total", "Requests answered with status 500"),
    waits: new Gauge({ name: "headgate_waits", help: "Long polls that wait for a vote or a run's end", registers }),
  };
}
