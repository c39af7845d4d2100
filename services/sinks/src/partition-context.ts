/** The dependencies that all the jobs of one partition share. */

import type { Feed } from "./feed/feed.ts";
import type { Progress } from "./feed/progress.ts";
import type { ServiceContext } from "./service-context.ts";

/** The service's context, with one partition's feed and progress. `signal` aborts when the work must stop. */
export type PartitionContext = ServiceContext & {
  readonly partition: number;
  readonly feed: Feed;
  readonly progress: Progress;
  readonly signal: AbortSignal;
};
