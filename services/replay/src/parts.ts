import type { Follower, Topics } from "@headgate/event-store";
import type { Appender, Log } from "@headgate/log";
import type { Sealer } from "@headgate/sealing";
import type { Logger } from "pino";
import type { PoliciesView } from "./policies-view.ts";
import type { Threads } from "./threads.ts";

export type Service = Topics<Log> & {
  readonly appender: Appender;
  readonly threads: Threads;
  readonly sealer: Sealer;
  readonly logger: Logger;
};

/** The service's work on one partition, for as long as it holds it. */
export type Desk = Service & {
  readonly partition: number;
  readonly view: PoliciesView;
  readonly follower: Follower;
  readonly signal: AbortSignal;
};
