/** What the parts of the replay service share. */

import type { Follower, Topics } from "@headgate/event-store";
import type { Appender, Log } from "@headgate/log";
import type { Sealer } from "@headgate/sealing";
import type { Logger } from "pino";
import type { Piscina } from "piscina";
import type { PolicyProjection } from "./policy-projection.ts";
import type { Task } from "./protocol.ts";

/** The thread pools. Jobs have a thread each, and shadows and exports share one more. */
export type Threads = { readonly jobs: Piscina<Task, void>; readonly shared: Piscina<Task, void> };

/** What the service has for as long as it runs. */
export type ServiceContext = Topics<Log> & {
  readonly appender: Appender;
  readonly threads: Threads;
  readonly sealer: Sealer;
  readonly logger: Logger;
};

/** What the service has for one partition, for as long as it owns that partition. */
export type PartitionContext = ServiceContext & {
  readonly partition: number;
  readonly policies: PolicyProjection;
  readonly follower: Follower;
  readonly signal: AbortSignal;
};
