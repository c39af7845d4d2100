import type { DenialCode, Passage, Verdict } from "@headgate/schemas";
import { type CallToolResult, ProtocolError } from "@modelcontextprotocol/server";

/** Outside the range that JSON-RPC reserves. */
const DENIED = 4030;
const UNAVAILABLE = 5020;

/** Why a call has no result. `details` is for programs, and `text` for the model. */
export type Stop = {
  readonly text: string;
  readonly details: Readonly<Record<string, unknown>> & { readonly code: string };
};

const ADVICE: Readonly<Record<DenialCode, string>> = {
  RUN_INACTIVE: "Stop, and tell the user. No further call of this run will be allowed.",
  SCOPE_DENIED: "Use one of the tools that tools/list shows.",
  BUDGET_EXHAUSTED: "Go on without this tool, or ask the user for a new mandate.",
  INVALID_REFERENCE: "Pass a reference of the kind that this tool takes, exactly as an earlier result gave it.",
  FLOW_DENIED: "Go on without this call, or ask the user to make it.",
  APPROVAL_REQUIRED:
    "Ask the user to have the request approved, and then repeat this call with exactly the same arguments.",
};

export function denialOf({ denial, flow }: Verdict, passage: Passage | null): Stop {
  const message = denial?.message ?? flow?.message ?? "";
  // Only the decider writes a passage, so without one nothing was judged.
  if (!passage?.code) return failure("UNAVAILABLE", `${message}. Try again shortly.`, null);
  const { code, receiptId, safeAlternatives } = passage;
  const [top] = flow?.violations ?? [];
  const isByExposure =
    code === "FLOW_DENIED" && flow?.destination.exposure !== "internal" && top?.sources[0]?.scope !== "reference";
  const advice = [
    safeAlternatives.length > 0 && `You may use ${safeAlternatives.join(" or ")} instead.`,
    isByExposure ? "Keep the data inside the company, or ask the user to send it." : ADVICE[code],
  ];
  const ruleId = top?.ruleId ?? null;
  const heading = `${code === "APPROVAL_REQUIRED" ? "Held" : "Blocked"} by Headgate (${[code, ruleId].filter(Boolean).join(", ")})`;
  return {
    text: `${heading}: ${message}\n${advice.filter(Boolean).join(" ")}`,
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
  throw new ProtocolError(Object.hasOwn(ADVICE, details.code) ? DENIED : UNAVAILABLE, text, details);
}
