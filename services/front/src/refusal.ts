/**
 * Refusals: the errors that become a request's response, and the refusal for each reply of the decider that is no
 * success.
 */

import type { Decision, Outcome, OutcomeOf } from "@headgate/schemas";
import type { Metrics, Overload } from "./metrics.ts";
import type { Reply } from "./stream/pending-replies.ts";

/** An error that is sent as this status, with `{detail}` as the body. */
export class Refusal extends Error {
  readonly statusCode: number;
  readonly detail: string | object;

  constructor(statusCode: number, detail: string | object) {
    // A refusal is expected and is no bug, and under overload its stack trace would be the most expensive part of it.
    const { stackTraceLimit } = Error;
    Error.stackTraceLimit = 0;
    super(typeof detail === "string" ? detail : `refused with ${statusCode}`);
    Error.stackTraceLimit = stackTraceLimit;
    this.statusCode = statusCode;
    this.detail = detail;
  }
}

/**
 * The refusal of an agent token. Its body has `error` beside `detail`, so that a client can tell when to fetch a new
 * one.
 */
export class BadAgentToken extends Refusal {
  constructor(detail: string) {
    super(401, detail);
  }
}

/** The refusal of a run token that is forged, or whose run has ended. */
export class BadRunToken extends Refusal {
  constructor(detail: string) {
    super(401, detail);
  }
}

/** One fault in a request, as FastAPI reports it. `loc` is "body", "query", "path" or "header", and then the field. */
export type Problem = { readonly loc: readonly PropertyKey[]; readonly msg: string; readonly type: string };

export function unprocessable(problem: Problem): Refusal {
  return new Refusal(422, [problem]);
}

/** Makes a 422 for one field that passed its schema and is wrong all the same. */
export function invalidField(loc: Problem["loc"], msg: string): Refusal {
  return unprocessable({ loc, msg, type: "custom" });
}

/**
 * Makes and counts a refusal for overload. It is counted here, since the gateway turns some refusals into a tool's
 * result.
 */
export function overloaded(metrics: Metrics, reason: Overload, statusCode: 429 | 503, detail: string): Refusal {
  metrics.countOverload(reason);
  return new Refusal(statusCode, detail);
}

/**
 * The refusal on a full disk. Nothing can be recorded, so nothing is allowed, whatever the policy says about outages.
 */
export class DiskFullRefusal extends Refusal {
  constructor() {
    super(
      503,
      "The server's disk is full, so this cannot be recorded. Try again once it has room. A change may still take effect: check before you repeat it.",
    );
  }
}

export const LOG_UNREACHABLE = "The log cannot be reached. Try again.";

const REJECTION_STATUS = {
  key_revoked: 401,
  forbidden: 403,
  not_found: 404,
  conflict: 409,
  undecodable: 503,
  engine_error: 503,
};

/** Gives the decision on an event that took effect. For any other reply it throws the request's refusal. */
export function accepted(reply: Reply): Decision {
  if (reply.kind !== "decided") {
    throw new Refusal(503, "No decision came in time. A change may still take effect: check before you repeat it.");
  }
  const { outcome } = reply.decision;
  if (outcome.kind !== "Rejected") return reply.decision;
  const { reason, message } = outcome;
  if (reason === "bad_capability") throw new BadRunToken(message);
  throw reason === "token_revoked" ? new BadAgentToken(message) : new Refusal(REJECTION_STATUS[reason], message);
}

/**
 * Gives the outcome of an event that took effect, which must be of this kind. Otherwise it throws, as `accepted` does.
 */
export function outcomeOf<Kind extends Outcome["kind"]>(reply: Reply, kind: Kind): OutcomeOf<Kind> {
  const { outcome } = accepted(reply);
  if (!isOutcome(outcome, kind)) throw new Error(`expected ${kind} from the decider, and got ${outcome.kind}`);
  return outcome;
}

function isOutcome<Kind extends Outcome["kind"]>(outcome: Outcome, kind: Kind): outcome is OutcomeOf<Kind> {
  return outcome.kind === kind;
}
