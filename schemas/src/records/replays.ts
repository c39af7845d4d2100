/** The records of replay jobs and exports. */

import { boolean, enumeration, type Infer, long, nullable, record, string } from "../builder.ts";

export const ReplayRequest = record("ReplayRequest", "What to replay, and under which policies.", {
  /** Both policies are normalised JSON. Null means the recorded one. */
  policy: nullable(string),
  baseline: nullable(string),
  isEnforced: boolean,
  sinceMs: nullable(long),
  untilMs: nullable(long),
  agent: nullable(string),
  session: nullable(string),
});
export type ReplayRequest = Infer<typeof ReplayRequest>;

export const REPLAY_STATUSES = ["queued", "running", "done", "failed", "cancelled"] as const;

export const ReplayJob = record("ReplayJob", "The status of a replay job.", {
  id: string,
  status: enumeration("ReplayStatus", REPLAY_STATUSES),
  /** Progress is counted in the decisions of the whole partition. */
  decisionsRead: long,
  decisionsToRead: long,
  createdAtMs: long,
  endedAtMs: nullable(long),
  error: nullable(string),
});
export type ReplayJob = Infer<typeof ReplayJob>;

export const ExportCursor = record("ExportCursor", "Where an export has reached in `decisions`.", {
  from: long,
  until: long,
  /** The tenant's last sequence number so far. */
  sequence: long,
  policyVersion: long,
  missingUntilMs: nullable(long),
  /** Whether calls need the fingerprints of their terms, and of the names in them. */
  hasTerms: boolean,
  hasNames: boolean,
});
export type ExportCursor = Infer<typeof ExportCursor>;
