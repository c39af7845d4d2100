/** The `Front` type, which gathers what the routes and the firewall share. */
import type { Sealer } from "@headgate/sealing";
import type { Signer } from "@headgate/tokens";
import type { Logger } from "pino";
import type { RequestLimiter } from "./http/request-limiter.ts";
import type { Metrics } from "./metrics.ts";
import type { FrontSettings } from "./settings.ts";
import type { Stream } from "./stream/stream.ts";
import type { ThreadPool } from "./threads/pool.ts";

/** The parts of a running front, which every route and every step of the firewall is given. */
export type Front = {
  readonly stream: Stream;
  readonly sealer: Sealer;
  /** Signs agent tokens and capabilities. It cannot sign a grant. */
  readonly signer: Signer;
  /** Aborts when the server begins to stop. */
  readonly stopping: AbortSignal;
  /** The limiter for long polls, which do not count towards the limits of other requests. */
  readonly longPolls: RequestLimiter;
  readonly threads: ThreadPool;
  readonly settings: FrontSettings;
  readonly metrics: Metrics;
  /** The metrics of the whole process, in Prometheus's text format. */
  readonly scrape: () => Promise<string>;
  readonly logger: Logger;
};
