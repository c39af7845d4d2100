/** The gateway's calls into the firewall: it has each request judged, and each answer recorded. */
import type { JsonObject } from "@headgate/common/json";
import type { CallCompletion, Consent } from "@headgate/schemas";
import type { Arguments } from "../../firewall/argument-reading.ts";
import type { Caller } from "../../firewall/caller.ts";
import { type CheckedCall, checkCall } from "../../firewall/calls.ts";
import { type Replacement, recordOutput } from "../../firewall/outputs.ts";
import { traceparentIn } from "../../http/traceparent.ts";
import { gatewayLimits, limits } from "../../limits.ts";
import type { Front } from "../../parts.ts";
import { Refusal } from "../../refusal.ts";

/** A caller's use of one tool. A method such as `resources/read` stands as a tool of that name. */
export type Use = {
  readonly front: Front;
  readonly caller: Caller;
  readonly route: string;
  readonly tool: string;
  readonly toolCallId: string;
  /** As the client gave them. A notice that answers no call has none. */
  readonly arguments?: JsonObject;
};

/**
 * The caller of one message, whose `_meta` this is. The message's own trace comes before that of the HTTP request,
 * which a client may set once for all messages.
 */
export function tracedCaller(caller: Caller, meta: unknown): Caller {
  const traceparent = traceparentIn(Reflect.get(Object(meta), "traceparent"));
  return traceparent === null ? caller : { ...caller, sender: { ...caller.sender, traceparent } };
}

/** Long arguments go as text, which a worker thread can read. */
function asArguments(values: JsonObject): Arguments {
  const text = JSON.stringify(values);
  return { field: "arguments", sent: text.length < limits.inlineArgumentsChars ? values : text };
}

export function judge(use: Use, method: string, args: JsonObject, resumes: Consent | null): Promise<CheckedCall> {
  const { front, caller, tool, route, toolCallId } = use;
  const path = method === "tools/call" ? "mcp_tools_call" : "mcp_request";
  return checkCall(front, caller, { tool, route, toolCallId, path, arguments: asArguments(args), resumes });
}

/**
 * Resolves once the session holds what the client is about to see. It is refused if the client may not see it. A caller
 * that sets `mayMask` must pass on the replacement, if there is one.
 */
export async function record(
  use: Use,
  message: unknown,
  completion: CallCompletion | null,
  { mayMask = false } = {},
): Promise<Replacement | null> {
  const { front, caller, tool, route, toolCallId } = use;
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
    callArguments: () => asArguments(use.arguments ?? {}),
    completion,
    replaceable: mayMask ? "value" : null,
    isLogUp: true,
  });
  if (withheldBecause !== null) throw new Refusal(503, "it could not be recorded in time");
  return masked;
}
