/**
 * Audit events, and the settings and filters of the sinks that receive them. The front and the sinks service share
 * these.
 */

export { isAllowedAgainstPolicy, type LateVerdict } from "./calls.ts";
export * from "./decisions.ts";
export * from "./event.ts";
export * from "./filter.ts";
export * from "./filter-typos.ts";
export * from "./settings.ts";
