/** The event store: events, decisions, snapshots and queries, on top of the raw log. */

export * from "./dead-letters.ts";
export * from "./decisions.ts";
export * from "./event-ids.ts";
export * from "./follower.ts";
export * from "./inputs.ts";

export * from "./queries.ts";
export * from "./snapshots.ts";

export * from "./times.ts";
