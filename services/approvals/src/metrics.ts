import { clock } from "@headgate/clock";
import { Counter, Gauge, type Registry } from "prom-client";
import type { RequestsView } from "./requests-view.ts";

export type Metrics = ReturnType<typeof createMetrics>;

export function createMetrics(registry: Registry) {
  const registers = [registry];
  const views = new Set<RequestsView>();
  new Gauge({
    name: "headgate_approvals_pending",
    help: "Approval requests that wait for a vote",
    registers,
    collect() {
      this.set([...views].reduce((sum, view) => sum + view.countPending(clock.nowMs()), 0));
    },
  });
  return {
    /** Each is read at every scrape, until it is deleted. */
    views,
    grants: new Counter({ name: "headgate_grants_signed_total", help: "Grants signed", registers }),
  };
}
