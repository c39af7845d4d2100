/**
 * Replay judges a recorded history under another policy, and reports what would have changed. The replay service and
 * the command both use it. Start with replay.ts.
 *
 * - history/ defines the entries that a replay reads, and makes them from the log's records.
 * - trace/ reads and writes the same entries as JSON Lines, which is the format of exports and of users' traces.
 * - simulation/ judges each call again under one policy, and tracks what missing history leaves uncertain.
 * - statistics/ counts the differences between the answers before and after.
 * - report/ has the report's schema, its wording, and the components that draw it.
 */
export * from "./history/entries.ts";
export * from "./history/log-entries.ts";
export { ITEM_LIFETIME_MS_MAX, itemLifetimeMsOf, LIFETIME_MS_MAX, lifetimeMsOf } from "./history/policies.ts";
export { Replay, type ReplayOptions } from "./replay.ts";
export * from "./report/schema.ts";

export { Simulation } from "./simulation/simulation.ts";
export type { Unknown } from "./statistics/unknowns.ts";
export { plainFingerprint } from "./trace/fingerprints.ts";
export { instant, TRACE_FORMAT, type TraceLine, traceLine, type WrittenLine } from "./trace/format.ts";
export * from "./trace/reader.ts";
export { TraceWriter } from "./trace/writer.ts";
