export { isAllowedAgainstPolicy, type LateVerdict } from "./calls.ts";
export * from "./decisions.ts";
export * from "./event.ts";
export * from "./filter.ts";
export * from "./reach.ts";
export * from "./settings.ts";
export * from "./slack-filter.ts";
