/**
 * The errors that the client throws. Frameworks hand an error's message to the model, so each is written for a model to
 * read.
 */

/** The base class of all the client's errors. */
export class HeadgateError extends Error {}

type Refusal = Pick<CallRefused, "reason" | "tool" | "toolCallId" | "requestId" | "ruleIds">;

/** Headgate judged the call, and the tool did not run. */
export class CallRefused extends HeadgateError {
  override readonly name = "CallRefused";
  /** `pending` means that the wait ended before people had voted. */
  readonly reason: "blocked" | "denied" | "expired" | "pending";
  readonly tool: string;
  readonly toolCallId: string;
  /** The approval request, if the call was held. */
  readonly requestId: string | null;
  readonly ruleIds: readonly string[];

  constructor(message: string, refusal: Refusal) {
    super(message);
    this.reason = refusal.reason;
    this.tool = refusal.tool;
    this.toolCallId = refusal.toolCallId;
    this.requestId = refusal.requestId;
    this.ruleIds = refusal.ruleIds;
  }
}

type Failure = { readonly status?: number; readonly retryAfterMs?: number | null; readonly cause?: unknown };

/** Headgate gave no verdict. If a guarded tool throws this, the tool did not run. */
export class RequestFailed extends HeadgateError {
  override readonly name = "RequestFailed";
  readonly reason: "unreachable" | "timeout" | "unavailable" | "unauthorized" | "invalid" | "unexpected";
  readonly status: number | null;
  readonly retryAfterMs: number | null;

  constructor(reason: RequestFailed["reason"], message: string, failure: Failure = {}) {
    super(message, failure);
    this.reason = reason;
    this.status = failure.status ?? null;
    this.retryAfterMs = failure.retryAfterMs ?? null;
  }
}

/** The tool ran, but what it returned or threw could not be recorded. This error holds none of it. */
export class OutputWithheld extends HeadgateError {
  override readonly name = "OutputWithheld";
  readonly tool: string;

  constructor(tool: string, why: string, options?: ErrorOptions) {
    super(`${tool} ran, but its output is withheld, as it could not be recorded: ${why}`, options);
    this.tool = tool;
  }
}
