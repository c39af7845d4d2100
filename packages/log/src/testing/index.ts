/** The test helpers that other packages use. */

export { eventually } from "./eventually.ts";
export { forgeChecksums } from "./forging.ts";
export { scratchKafka } from "./kafka.ts";
export { ApiKey, onFirst, openProxy } from "./proxy.ts";
export { silent } from "./records.ts";
