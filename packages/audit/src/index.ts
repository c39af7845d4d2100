export * from "./allowed-hosts.ts";
export * from "./decisions.ts";
export * from "./event.ts";
export * from "./filter.ts";
export * from "./reach.ts";
export * from "./settings.ts";
