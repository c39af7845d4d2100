import type { EventIds, Follower, Topics } from "@headgate/event-store";
import type { Appender } from "@headgate/log";
import type { Sealer } from "@headgate/sealing";
import type { Signer } from "@headgate/tokens";
import type { Logger } from "pino";
import type { HeldCalls } from "./held-calls.ts";
import type { MandatesView } from "./mandates-view.ts";
import type { Metrics } from "./metrics.ts";
import type { RequestsView } from "./requests-view.ts";

export type Service = Topics & {
  readonly appender: Appender;
  readonly ids: EventIds<"keys" | "expiry">;
  readonly heldCalls: HeldCalls;
  readonly signer: Signer;
  readonly sealer: Sealer;
  readonly metrics: Metrics;
  readonly logger: Logger;
};

/** The service's work on one partition, for as long as it holds it. */
export type Desk = Service & {
  readonly partition: number;
  readonly view: RequestsView;
  readonly mandates: MandatesView;
  readonly follower: Follower;
  readonly signal: AbortSignal;
};
