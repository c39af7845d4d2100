/** The records of approval requests and votes. */

import { enumeration, type Infer, list, long, nullable, record, string } from "../builder.ts";
import { ToolUse } from "./calls.ts";
import { Destination, Violation } from "./findings.ts";
import { KeyScope } from "./vocabulary.ts";

export const REQUEST_STATUSES = ["pending", "approved", "denied", "expired", "consumed"] as const;
export const RequestStatus = enumeration("RequestStatus", REQUEST_STATUSES);
export type RequestStatus = Infer<typeof RequestStatus>;

export const Vote = record("Vote", "One person's approval or denial, and the key that cast it.", {
  approver: string,
  reason: string,
  keyId: string,
  keyScope: KeyScope,
  atMs: long,
});
export type Vote = Infer<typeof Vote>;

export const Request = record("Request", "A request to approve a held call.", {
  id: string,
  sequence: long,
  /** The call's arguments stay in `tool-events`, at this offset. */
  inputOffset: long,
  use: ToolUse,
  resourceDigest: nullable(string),
  workflow: string,
  destination: Destination,
  violations: list(Violation),
  requiredApprovals: long,
  status: RequestStatus,
  approvals: list(Vote),
  denial: nullable(Vote),
  createdAtMs: long,
  expiresAtMs: long,
  approvedAtMs: nullable(long),
  consumedAtMs: nullable(long),
});
export type Request = Infer<typeof Request>;

export const Hold = record("Hold", "Points from one exact call to its latest approval request.", { requestId: string });

export const Backlog = record("Backlog", "The number of an agent's requests that wait for a vote.", { pending: long });
