/** Builds the response for a call that was denied, or that the gateway could not complete. */

import { adviceOf } from "@headgate/engine/state";
import { DENIAL_CODES, type GatewayVerdict, type Verdict } from "@headgate/schemas";
import { type CallToolResult, ProtocolError } from "@modelcontextprotocol/server";

/** JSON-RPC error codes, chosen from outside the range that JSON-RPC reserves. */
const DENIED = 4030;
const UNAVAILABLE = 5020;

type FailureCode = "UNAVAILABLE" | "UPSTREAM_FAILED" | "RESULT_WITHHELD";

/** Why a call has no result. `details` is for programs, and `text` for the model. */
type CallError = {
  readonly text: string;
  readonly details: Readonly<Record<string, unknown>> & { readonly code: string };
};

/** Describes a blocked or held call, with advice on what would be allowed instead. */
export function describeDenial(verdict: Verdict, gatewayVerdict: GatewayVerdict | null): CallError {
  const { denial, flow } = verdict;
  const message = denial?.message ?? flow?.message ?? "";
  // Only the decider writes a gateway verdict, so a call without one was never judged.
  if (!gatewayVerdict?.code) return gatewayError("UNAVAILABLE", `${message}. Try again shortly.`, null);
  const { code, receiptId, safeAlternatives } = gatewayVerdict;
  const [top] = flow?.violations ?? [];
  const ruleId = top?.ruleId ?? null;
  const heading = `${code === "APPROVAL_REQUIRED" ? "Held" : "Blocked"} by Headgate (${[code, ruleId].filter(Boolean).join(", ")})`;
  return {
    text: `${heading}: ${message}\n${adviceOf(verdict, safeAlternatives)}`,
    details: { code, message, ruleId, receiptId, requestId: flow?.request?.id ?? null, safeAlternatives },
  };
}

/** Describes a call that failed for a reason other than the policy. */
function gatewayError(code: FailureCode, message: string, receiptId: string | null): CallError {
  return { text: `Headgate could not complete the call (${code}): ${message}`, details: { code, message, receiptId } };
}

/**
 * Returns an error result for a tool call, because a model reads results. Other methods have no such result, so for
 * them it throws a JSON-RPC error.
 */
export function respondWithError(method: string, { text, details }: CallError): CallToolResult {
  if (method === "tools/call")
    return { isError: true, content: [{ type: "text", text }], _meta: { "headgate/denial": details } };
  throw new ProtocolError(DENIAL_CODES.some((code) => code === details.code) ? DENIED : UNAVAILABLE, text, details);
}

/** Responds to a call that the gateway could not complete. */
export function respondWithFailure(method: string, code: FailureCode, message: string, receiptId?: string | null) {
  return respondWithError(method, gatewayError(code, message, receiptId ?? null));
}
