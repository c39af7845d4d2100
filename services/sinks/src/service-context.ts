/** The settings and dependencies that all the work on the worker thread shares. */

import type { Topics } from "@headgate/event-store";
import type { Appender } from "@headgate/log";
import type { SiemTopic } from "@headgate/schemas";
import type { Keyring, Sealer } from "@headgate/sealing";
import type { Logger } from "pino";
import type { ServerInfo } from "./delivery/transports/transport.ts";
import type { Metrics } from "./metrics.ts";

/** The operator's configuration of the sinks service. */
export type SinksSettings = ServerInfo & {
  /** The folder in which the audit index keeps its files. */
  readonly indexDir: string;
  readonly siemTopics: readonly SiemTopic[];
  readonly signingIntervalMs: number;
};

/** The log, keys, settings and telemetry of the service. */
export type ServiceContext = Topics & {
  readonly appender: Appender;
  readonly keyring: Keyring;
  readonly sealer: Sealer;
  readonly settings: SinksSettings;
  /** The configured retention of `decisions`. */
  readonly decisionsKeptMs: number;
  readonly metrics: Metrics;
  readonly logger: Logger;
};
