import { adviceOf } from "@headgate/engine";
import { DENIAL_CODES, type GatewayVerdict, type Verdict } from "@headgate/schemas";
import { type CallToolResult, ProtocolError } from "@modelcontextprotocol/server";

/** Outside the range that JSON-RPC reserves. */
const DENIED = 4030;
const UNAVAILABLE = 5020;

/** Why a call has no result. `details` is for programs, and `text` for the model. */
export type Stop = {
  readonly text: string;
  readonly details: Readonly<Record<string, unknown>> & { readonly code: string };
};

export function denialOf(verdict: Verdict, gatewayVerdict: GatewayVerdict | null): Stop {
  const { denial, flow } = verdict;
  const message = denial?.message ?? flow?.message ?? "";
  // Only the decider writes a gatewayVerdict, so without one nothing was judged.
  if (!gatewayVerdict?.code) return failure("UNAVAILABLE", `${message}. Try again shortly.`, null);
  const { code, receiptId, safeAlternatives } = gatewayVerdict;
  const [top] = flow?.violations ?? [];
  const ruleId = top?.ruleId ?? null;
  const heading = `${code === "APPROVAL_REQUIRED" ? "Held" : "Blocked"} by Headgate (${[code, ruleId].filter(Boolean).join(", ")})`;
  return {
    text: `${heading}: ${message}\n${adviceOf(verdict, safeAlternatives)}`,
    details: { code, message, ruleId, receiptId, requestId: flow?.request?.id ?? null, safeAlternatives },
  };
}

export function failure(
  code: "UNAVAILABLE" | "UPSTREAM_FAILED" | "RESULT_WITHHELD",
  message: string,
  receiptId: string | null,
): Stop {
  return { text: `Headgate could not complete the call (${code}): ${message}`, details: { code, message, receiptId } };
}

/** A tool's caller is a model, which reads results. Other methods have no such result, and so get an error. */
export function answerFor(method: string, { text, details }: Stop): CallToolResult {
  if (method === "tools/call")
    return { isError: true, content: [{ type: "text", text }], _meta: { "headgate/denial": details } };
  throw new ProtocolError(DENIAL_CODES.some((code) => code === details.code) ? DENIED : UNAVAILABLE, text, details);
}
