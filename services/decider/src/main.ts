import { clock } from "@headgate/clock";
import type { Topics } from "@headgate/event-store";
import { type Claim, type Log, type Membership, pause } from "@headgate/log";
import type { Logger } from "pino";
import type { Registry } from "prom-client";
import { DecidingLoop, Fenced } from "./loop.ts";
import { createMetrics, type Metrics } from "./metrics.ts";
import { restore } from "./restore.ts";
import type { DeciderSettings, Shift } from "./shift.ts";
import { type StateStore, ViewMoved } from "./state-store/port.ts";

export type { DeciderSettings } from "./shift.ts";
export { openMemoryStore } from "./state-store/memory.ts";
export type { StateStore } from "./state-store/port.ts";
export { openRedisStore } from "./state-store/redis-connection.ts";

const RIVAL_PAUSE_MS_MIN = 20;
const RIVAL_PAUSE_MS_MAX = 2000;

export type DeciderParts = Topics<Log> & {
  readonly store: StateStore;
  readonly settings: DeciderSettings;
  readonly registry: Registry;
  readonly logger: Logger;
};

export function startDecider(parts: DeciderParts): Promise<Membership> {
  const metrics = createMetrics(parts.registry);
  return parts.log.join("deciders", "tool-events", (claim) => decidePartition(parts, metrics, claim));
}

/** Restoring, running, and after any doubt restoring again, until the claim is revoked. */
async function decidePartition(parts: DeciderParts, metrics: Metrics, claim: Claim): Promise<void> {
  const { partition } = claim;
  const logger = parts.logger.child({ partition });
  let pauseMs = RIVAL_PAUSE_MS_MIN;
  while (!claim.signal.aborted) {
    const startedAtMs = performance.now();
    const doubt = new AbortController();
    const signal = AbortSignal.any([claim.signal, doubt.signal]);
    const shift: Shift = { ...parts, partition, view: parts.store.view(partition), clock, metrics, logger, signal };
    try {
      metrics.restoring.add(claim);
      const loop = new DecidingLoop(shift, await restore(shift), (error) => doubt.abort(error));
      metrics.restoring.delete(claim);
      await loop.run((nextOffset) => claim.commit(nextOffset));
      doubt.signal.throwIfAborted();
    } catch (error) {
      if (claim.signal.aborted) break;
      metrics.restoring.add(claim);
      // Anything else is an outage, which the log waits out before it starts this work again.
      if (!(error instanceof Fenced || error instanceof ViewMoved)) throw error;
      metrics.doubts.inc({ cause: error instanceof Fenced ? "fenced" : "view_moved" });
      logger.warn({ reason: error.message }, "restoring");
    }
    // Two deciders that each think the partition theirs would fence one another for ever, unless one falls behind.
    if (performance.now() - startedAtMs > RIVAL_PAUSE_MS_MAX) pauseMs = RIVAL_PAUSE_MS_MIN;
    await pause(Math.random() * pauseMs, claim.signal);
    pauseMs = Math.min(2 * pauseMs, RIVAL_PAUSE_MS_MAX);
  }
  metrics.restoring.delete(claim);
  logger.info("revoked");
}
