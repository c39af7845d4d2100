/** The event store: events, decisions, snapshots and queries, on top of the raw log. */

export * from "@headgate/common/thread-rpc";
export * from "./dead-letters.ts";
export * from "./decisions.ts";
export * from "./event-ids.ts";
export * from "./follower.ts";
export * from "./inputs.ts";
export { encodeEvent as eventPosting, type OutgoingRecord as Posting } from "./inputs.ts";
export * from "./queries.ts";
export * from "./snapshots.ts";
export { SNAPSHOT_MARKER_KEY as CHECKPOINT_KEY } from "./snapshots.ts";
export * from "./times.ts";
