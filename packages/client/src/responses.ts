/** Parses the server's responses. One that is not understood is an error, and never an allow. */
import { RequestFailed } from "./errors.ts";
import { fieldOf, listOf, textOf } from "./fields.ts";

/** Why a call was stopped. `advice` says what would be allowed instead. */
export type StopReason = { readonly message: string; readonly advice: string; readonly ruleIds: readonly string[] };

export type Held = StopReason & {
  readonly requestId: string;
  readonly requiredApprovals: number;
  readonly expiresAt: Date;
};

export type Verdict =
  | { readonly kind: "allowed" }
  | ({ readonly kind: "blocked" } & StopReason)
  | ({ readonly kind: "held"; readonly adviceOfRules: string } & Held);

/** Where an approval request stands. */
export type RequestStatus =
  | { readonly status: "approved"; readonly grant: string }
  | { readonly status: "denied"; readonly reason: string | null }
  | { readonly status: "pending" | "expired" | "consumed" };

export function parseVerdict(answer: unknown): Verdict {
  if (flagIn(answer, "allowed")) return { kind: "allowed" };
  const failed = listOf(answer, "guardrail_results").find((result) => fieldOf(result, "passed") === false);
  const details = fieldOf(failed, "details");
  const message = textOf(failed, "message") ?? "No reason was given";
  const ofRules = (name: string) => listOf(details, "flow_violations").flatMap((rule) => textOf(rule, name) ?? []);
  const stopReason = { message, advice: textOf(answer, "advice") ?? "", ruleIds: ofRules("rule_id") };
  const requestId = textOf(details, "request_id");
  if (fieldOf(answer, "action") !== "pending_confirmation" || !requestId) return { kind: "blocked", ...stopReason };
  const requiredApprovals = Number(fieldOf(details, "required_approvals"));
  const expiresAt = new Date(Number(fieldOf(details, "expires_at")) * 1000);
  return {
    kind: "held",
    ...stopReason,
    adviceOfRules: ofRules("advice").join(" "),
    requestId,
    requiredApprovals,
    expiresAt,
  };
}

export function parseRequestStatus(answer: unknown): RequestStatus {
  const status = fieldOf(answer, "status");
  const grant = textOf(answer, "approval_grant");
  if (status === "approved" && grant) return { status, grant };
  if (status === "denied") return { status, reason: textOf(answer, "request", "decision_reason") };
  if (status === "pending" || status === "expired" || status === "consumed") return { status };
  throw notHeadgate();
}

export function flagIn(answer: unknown, name: string): boolean {
  const flag = fieldOf(answer, name);
  if (typeof flag !== "boolean") throw notHeadgate();
  return flag;
}

function notHeadgate(): RequestFailed {
  return new RequestFailed("unexpected", "The answer is not one that Headgate gives. Check the url.", { status: 200 });
}
