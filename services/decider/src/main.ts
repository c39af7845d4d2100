/** The decider service. It is the only writer of a tenant's state: it turns each event into a decision. */

import { clock } from "@headgate/clock";
import { Backoff } from "@headgate/common/backoff";
import type { Topics } from "@headgate/event-store";
import type { Claim, Log, Membership } from "@headgate/log";
import type { Logger } from "pino";
import type { Registry } from "prom-client";
import type { DeciderSettings, PartitionContext } from "./context.ts";
import { DecidingLoop, Fenced } from "./loop.ts";
import { createMetrics, type Metrics } from "./metrics.ts";
import { restore } from "./restore.ts";
import { StateConflict, type StateStore } from "./state-store/port.ts";

export type { DeciderSettings } from "./context.ts";
export { openMemoryStore } from "./state-store/memory.ts";
export type { StateStore } from "./state-store/port.ts";
export { openRedisStore } from "./state-store/redis-connection.ts";

const RIVAL_BACKOFF = { minMs: 20, maxMs: 2000, jitter: 1 };

/** What a decider needs in order to run. */
export type DeciderParts = Topics<Log> & {
  readonly store: StateStore;
  readonly settings: DeciderSettings;
  readonly registry: Registry;
  readonly logger: Logger;
};

/** Joins the deciders' consumer group, and decides every partition that this process is given. */
export function startDecider(parts: DeciderParts): Promise<Membership> {
  const metrics = createMetrics(parts.registry);
  return parts.log.join("deciders", "tool-events", (claim) => decidePartition(parts, metrics, claim));
}

/**
 * Restores the partition and decides it, and starts over whenever its state is uncertain, until the claim is revoked.
 */
async function decidePartition(parts: DeciderParts, metrics: Metrics, claim: Claim): Promise<void> {
  const { partition } = claim;
  const logger = parts.logger.child({ partition });
  const backoff = new Backoff(RIVAL_BACKOFF);
  while (!claim.signal.aborted) {
    const startedAtMs = performance.now();
    const failure = new AbortController();
    const signal = AbortSignal.any([claim.signal, failure.signal]);
    const context: PartitionContext = {
      ...parts,
      partition,
      store: parts.store.partition(partition),
      clock,
      metrics,
      logger,
      signal,
    };
    try {
      metrics.restoring.add(claim);
      const loop = new DecidingLoop(context, await restore(context), (error) => failure.abort(error));
      metrics.restoring.delete(claim);
      await loop.run((nextOffset) => claim.commit(nextOffset));
      failure.signal.throwIfAborted();
    } catch (error) {
      if (claim.signal.aborted) break;
      metrics.restoring.add(claim);
      // Any other error is an outage. The log waits until it is over, and then calls this function again.
      if (!(error instanceof Fenced || error instanceof StateConflict)) throw error;
      metrics.conflicts.inc({ cause: error instanceof Fenced ? "fenced" : "view_moved" });
      logger.warn({ reason: error.message }, "restoring");
    }
    // Two deciders that both claim the partition would fence each other for ever, unless a random wait lets one fall
    // behind.
    if (performance.now() - startedAtMs > RIVAL_BACKOFF.maxMs) backoff.reset();
    await backoff.wait(claim.signal);
  }
  metrics.restoring.delete(claim);
  logger.info("revoked");
}
