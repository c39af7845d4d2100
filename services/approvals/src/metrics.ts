/** The approvals service's Prometheus metrics. */

import { clock } from "@headgate/clock";
import { Counter, Gauge, type Registry } from "prom-client";
import type { RequestIndex } from "./request-index.ts";

export type Metrics = ReturnType<typeof createMetrics>;

export function createMetrics(registry: Registry) {
  const registers = [registry];
  const indexes = new Set<RequestIndex>();
  new Gauge({
    name: "headgate_approvals_pending",
    help: "Approval requests that wait for a vote",
    registers,
    collect() {
      this.set([...indexes].reduce((sum, requestIndex) => sum + requestIndex.countPending(clock.nowMs()), 0));
    },
  });
  return {
    /** The indexes whose pending requests are counted at each scrape. */
    indexes,
    grants: new Counter({ name: "headgate_grants_signed_total", help: "Grants signed", registers }),
  };
}
