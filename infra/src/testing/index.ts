/** Helpers for tests that need Kafka, Redis or a Schema Registry. */

import { describe, inject } from "vitest";
import type { Servers } from "./provided.ts";

export { newAuthority } from "./certificates.ts";
export { startRegistry } from "./registry.ts";
export { startSecuredKafka, startSecuredRedis } from "./secured.ts";

const provided = inject("servers");

/** `describe`, skipped where Kafka and Redis cannot be had. */
export const describeWithServers = describe.skipIf(provided === undefined);

/**
 * The Kafka and Redis that all test files of a run share, so each file needs its own topic and key prefix.
 * Call it in a test or a hook: the body of a skipped suite still runs.
 */
export function servers(): Servers {
  if (provided) return provided;
  throw new Error("No Kafka and Redis here: call servers() inside describeWithServers, in a *.integration.test.ts");
}
