/** The gateway's calls into the firewall, which judge each request and record each response. */
import type { JsonObject } from "@headgate/common/json";
import type { CallCompletion, Consent } from "@headgate/schemas";
import type { Arguments } from "../../firewall/argument-reading.ts";
import type { Caller } from "../../firewall/caller.ts";
import { type CheckedCall, checkCall } from "../../firewall/calls.ts";
import { type Replacement, recordOutput } from "../../firewall/outputs.ts";
import type { Front } from "../../front.ts";
import { traceparentIn } from "../../http/traceparent.ts";
import { gatewayLimits, limits } from "../../limits.ts";
import { Refusal } from "../../refusal.ts";

/** Who is calling which tool. A method such as `resources/read` is treated as a tool of that name. */
export type CallContext = {
  readonly front: Front;
  readonly caller: Caller;
  readonly route: string;
  readonly tool: string;
  readonly toolCallId: string;
  /** The arguments as the client gave them. A notification outside any call has none. */
  readonly arguments?: JsonObject;
};

/**
 * Returns the caller with the traceparent from a message's `_meta`. It takes precedence over that of the HTTP request,
 * which a client may set once for all its messages.
 */
export function withTraceparent(caller: Caller, meta: unknown): Caller {
  const traceparent = traceparentIn(Reflect.get(Object(meta), "traceparent"));
  return traceparent === null ? caller : { ...caller, sender: { ...caller.sender, traceparent } };
}

/** Long arguments are passed as text, so that a worker thread can read them. */
function asArguments(values: JsonObject): Arguments {
  const text = JSON.stringify(values);
  return { field: "arguments", sent: text.length < limits.inlineArgumentsChars ? values : text };
}

/** Asks the firewall for a verdict. `resumes` is the consent of an earlier round, if the call was paused for input. */
export function judge(
  call: CallContext,
  method: string,
  args: JsonObject,
  resumes: Consent | null,
): Promise<CheckedCall> {
  const { front, caller, tool, route, toolCallId } = call;
  const path = method === "tools/call" ? "mcp_tools_call" : "mcp_request";
  return checkCall(front, caller, { tool, route, toolCallId, path, arguments: asArguments(args), resumes });
}

/**
 * Records in the session what the client is about to see, and throws a Refusal if the client may not see it. A caller
 * that sets `mayMask` must send the returned replacement, if there is one.
 */
export async function record(
  call: CallContext,
  message: unknown,
  completion: CallCompletion | null,
  { mayMask = false } = {},
): Promise<Replacement | null> {
  const { front, caller, tool, route, toolCallId } = call;
  const json = JSON.stringify(message);
  if (Buffer.byteLength(json) > gatewayLimits.resultBytesMax)
    throw new Refusal(413, `it is larger than ${gatewayLimits.resultBytesMax} bytes`);
  const { withheldBecause, masked } = await recordOutput(front, caller, {
    tool,
    route,
    toolCallId,
    path: "mcp_result",
    json,
    arguments: null,
    callArguments: () => asArguments(call.arguments ?? {}),
    completion,
    replaceable: mayMask ? "value" : null,
    isLogUp: true,
  });
  if (withheldBecause !== null) throw new Refusal(503, "it could not be recorded in time");
  return masked;
}
