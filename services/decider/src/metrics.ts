/** The decider's Prometheus metrics. */

import type { Claim } from "@headgate/log";
import type { Outcome } from "@headgate/schemas";
import { Counter, Gauge, Histogram, type Registry } from "prom-client";

export type Metrics = ReturnType<typeof createMetrics>;

/** What the metrics need to know of a decision. */
export type Decided = { readonly kind: Outcome["kind"]; readonly action: string; readonly appendedAtMs: number };

export function createMetrics(registry: Registry) {
  const registers = [registry];
  const decisions = new Counter({
    name: "headgate_decisions_total",
    help: "Decisions committed",
    labelNames: ["outcome", "action"],
    registers,
  });
  const commitSeconds = new Histogram({
    name: "headgate_commit_duration_seconds",
    help: "From an event's append to the commit of its decision",
    buckets: [0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 5, 30],
    registers,
  });
  const restoreSeconds = new Histogram({
    name: "headgate_restore_duration_seconds",
    help: "Restores of a partition, by whether the state store was kept or rebuilt",
    labelNames: ["view"],
    buckets: [0.1, 0.5, 2.5, 10, 30, 120, 600],
    registers,
  });
  const conflicts = new Counter({
    name: "headgate_decider_doubts_total",
    help: "Times that a decider was fenced, or found its state store moved, and so restored",
    labelNames: ["cause"],
    registers,
  });
  const restoring = new Set<Claim>();
  new Gauge({
    name: "headgate_decider_restoring_partitions",
    help: "Partitions that this process holds and is not yet deciding",
    registers,
    collect() {
      for (const claim of restoring) if (claim.signal.aborted) restoring.delete(claim);
      this.set(restoring.size);
    },
  });
  // Each series starts at 0, because Prometheus sees no increase in one that first appears at 1.
  for (const view of ["kept", "rebuilt"]) restoreSeconds.zero({ view });
  for (const cause of ["fenced", "view_moved"]) conflicts.inc({ cause }, 0);

  return {
    restoreSeconds,
    conflicts,
    /**
     * The claims that are being restored. One that is revoked while it waits for a retry is dropped at the next scrape.
     */
    restoring,
    engineErrors: new Counter({
      name: "headgate_engine_errors_total",
      help: "Events on which the engine failed",
      registers,
    }),
    countCommit(batch: readonly Decided[]): void {
      const nowMs = Date.now();
      const counted = new Map<Outcome["kind"], Map<string, number>>();
      for (const { kind, action, appendedAtMs } of batch) {
        // The log's clock may be ahead of this host's.
        commitSeconds.observe(Math.max(0, nowMs - appendedAtMs) / 1000);
        const counts = counted.get(kind) ?? new Map<string, number>();
        counted.set(kind, counts.set(action, (counts.get(action) ?? 0) + 1));
      }
      for (const [outcome, counts] of counted) {
        for (const [action, count] of counts) decisions.inc({ outcome, action }, count);
      }
    },
  };
}

/**
 * The `action` label of an outcome. It is always a symbol of a schema's enumeration, so the label's values are bounded.
 */
export function actionOf(outcome: Outcome): string {
  switch (outcome.kind) {
    case "CallJudged":
      return outcome.verdict.action;
    case "DegradedAnswerRecorded":
      return outcome.allowed ? "pass" : "block";
    case "CapabilityJudged":
      return outcome.refusal === null ? "pass" : "block";
    case "Rejected":
      return outcome.reason;
    default:
      return "none";
  }
}
