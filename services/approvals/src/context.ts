/** What the approvals service's parts share. */

import type { EventIds, Follower, Topics } from "@headgate/event-store";
import type { Appender } from "@headgate/log";
import type { Sealer } from "@headgate/sealing";
import type { Signer } from "@headgate/tokens";
import type { Logger } from "pino";
import type { HeldCalls } from "./held-calls.ts";
import type { MandateIndex } from "./mandate-index.ts";
import type { Metrics } from "./metrics.ts";
import type { RequestIndex } from "./request-index.ts";

/** What all partitions share. */
export type Service = Topics & {
  readonly appender: Appender;
  readonly ids: EventIds<"keys" | "expiry">;
  readonly heldCalls: HeldCalls;
  readonly signer: Signer;
  readonly sealer: Sealer;
  readonly metrics: Metrics;
  readonly logger: Logger;
};

/** The service's work on one partition, for as long as it owns that partition. */
export type PartitionContext = Service & {
  readonly partition: number;
  readonly requestIndex: RequestIndex;
  readonly mandates: MandateIndex;
  readonly follower: Follower;
  readonly signal: AbortSignal;
};
