/** What the decider's parts share while they work on one partition. */

import type { Clock } from "@headgate/clock";
import type { Topics } from "@headgate/event-store";
import type { Logger } from "pino";
import type { Metrics } from "./metrics.ts";
import type { PartitionState } from "./state-store/port.ts";

/** The settings that an operator can change. */
export type DeciderSettings = {
  readonly snapshotIntervalMs: number;
  /** The size of each partition's cache. An entity counts as one, plus its facts. */
  readonly cachedFactsMax: number;
};

/** One decider's work on one partition. It lasts from a restore until the state next becomes uncertain. */
export type PartitionContext = Topics & {
  readonly partition: number;
  readonly store: PartitionState;
  readonly clock: Clock;
  readonly settings: DeciderSettings;
  readonly metrics: Metrics;
  readonly logger: Logger;
  readonly signal: AbortSignal;
};
