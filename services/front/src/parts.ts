import type { Sealer } from "@headgate/sealing";
import type { Logger } from "pino";
import type { Metrics } from "./metrics.ts";
import type { FrontSettings } from "./settings.ts";
import type { Stream } from "./stream/stream.ts";

/** What every door into the front works with. */
export type Front = {
  readonly stream: Stream;
  readonly sealer: Sealer;
  readonly settings: FrontSettings;
  readonly metrics: Metrics;
  readonly logger: Logger;
};
