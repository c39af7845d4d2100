import type { Topics } from "@headgate/event-store";
import type { Appender } from "@headgate/log";
import type { Keyring, Sealer } from "@headgate/sealing";
import type { Logger } from "pino";
import type { Feed } from "./feed.ts";
import type { Metrics } from "./metrics.ts";
import type { Progress } from "./progress.ts";
import type { SinksSettings } from "./protocol.ts";

export type Service = Topics & {
  readonly appender: Appender;
  readonly keyring: Keyring;
  readonly sealer: Sealer;
  readonly settings: SinksSettings;
  /** How long the log is meant to keep a decision. */
  readonly decisionsKeptMs: number;
  readonly metrics: Metrics;
  readonly logger: Logger;
};

/** The service's work on one partition, for as long as it holds it. */
export type Desk = Service & {
  readonly partition: number;
  readonly feed: Feed;
  readonly progress: Progress;
  readonly signal: AbortSignal;
};
