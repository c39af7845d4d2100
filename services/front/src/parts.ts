import type { Sealer } from "@headgate/sealing";
import type { Signer } from "@headgate/tokens";
import type { Logger } from "pino";
import type { RequestLimiter } from "./http/request-limiter.ts";
import type { Metrics } from "./metrics.ts";
import type { FrontSettings } from "./settings.ts";
import type { Stream } from "./stream/stream.ts";
import type { ThreadPool } from "./threads/pool.ts";

/** What every door into the front works with. */
export type Front = {
  readonly stream: Stream;
  readonly sealer: Sealer;
  /** For agent tokens and capabilities. It cannot sign a grant. */
  readonly signer: Signer;
  /** Aborts when the server begins to stop. */
  readonly stopping: AbortSignal;
  /** The room for long polls. */
  readonly longPolls: RequestLimiter;
  readonly threads: ThreadPool;
  readonly settings: FrontSettings;
  readonly metrics: Metrics;
  /** The metrics of the whole process, in Prometheus's text format. */
  readonly scrape: () => Promise<string>;
  readonly logger: Logger;
};
