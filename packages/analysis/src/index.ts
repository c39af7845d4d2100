export { Counterfactual } from "./counterfactual.ts";
export * from "./entries.ts";
export { lifetimeMsOf } from "./policies.ts";
export * from "./recorded.ts";
export * from "./replay.ts";
export * from "./report.ts";
export * from "./trace-lines.ts";
export * from "./trace-reading.ts";
export * from "./trace-writing.ts";
