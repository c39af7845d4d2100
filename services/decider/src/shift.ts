import type { Clock } from "@headgate/clock";
import type { Topics } from "@headgate/event-store";
import type { Logger } from "pino";
import type { Metrics } from "./metrics.ts";
import type { StateView } from "./state-store/port.ts";

export type DeciderSettings = {
  readonly checkpointIntervalMs: number;
  /** The size of each partition's cache. An entity counts as one, plus its facts. */
  readonly cachedFactsMax: number;
};

/** One decider's work on one partition, from a restore until the first doubt about its state. */
export type Shift = Topics & {
  readonly partition: number;
  readonly view: StateView;
  readonly clock: Clock;
  readonly settings: DeciderSettings;
  readonly metrics: Metrics;
  readonly logger: Logger;
  readonly signal: AbortSignal;
};
