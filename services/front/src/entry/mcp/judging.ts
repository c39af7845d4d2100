import type { JsonObject } from "@headgate/policy";
import type { CallCompletion, Consent, ToolUse } from "@headgate/schemas";
import type { Arguments } from "../../firewall/arguments.ts";
import { type Checked, checkCall } from "../../firewall/calls.ts";
import type { Replacement } from "../../firewall/masking.ts";
import { recordOutput } from "../../firewall/outputs.ts";
import { THREAD_ARGUMENT_CHARS } from "../../http/body-reading.ts";
import type { Front } from "../../parts.ts";
import { Refusal } from "../../refusal.ts";
import type { Caller } from "./callers.ts";
import { gatewayLimits } from "./limits.ts";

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

function toolUseOf({ caller, route, tool, toolCallId }: Use, path: ToolUse["path"]): Omit<ToolUse, "argumentsDigest"> {
  return { ...caller.who, route, tool, toolCallId, path };
}

/** Long arguments go as text, which a worker thread can read. */
function asArguments(values: JsonObject): Arguments {
  const text = JSON.stringify(values);
  return { member: "arguments", sent: text.length < THREAD_ARGUMENT_CHARS ? values : text };
}

export function judge(use: Use, method: string, args: JsonObject, resumes: Consent | null): Promise<Checked> {
  const { sender, role, agentHeader, tokenKeyId, run } = use.caller;
  return checkCall(use.front, sender, {
    use: toolUseOf(use, method === "tools/call" ? "mcp_tools_call" : "mcp_request"),
    arguments: asArguments(args),
    role,
    agentHeader,
    tokenKeyId,
    workflow: run?.mandate.terms.purpose ?? "",
    inputSources: [],
    proof: null,
    gateway: { run: run?.proof ?? null, resumes, pinnedVersion: run?.mandate.policyVersion ?? null },
  });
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
  const { sender, run } = use.caller;
  const json = JSON.stringify(message);
  if (Buffer.byteLength(json) > gatewayLimits.resultBytesMax)
    throw new Refusal(413, `it is larger than ${gatewayLimits.resultBytesMax} bytes`);
  const gateway = {
    completion,
    pinnedVersion: run?.mandate.policyVersion ?? null,
    arguments: () => asArguments(use.arguments ?? {}),
  };
  const { withheldBecause, masked, degraded } = await recordOutput(use.front, sender, {
    use: toolUseOf(use, "mcp_result"),
    arguments: null,
    json,
    replaceable: mayMask ? "value" : null,
    isLogUp: true,
    gateway,
  });
  const mustBeRecorded = run !== null || (completion?.references.length ?? 0) > 0;
  if (withheldBecause !== null || (degraded && mustBeRecorded))
    throw new Refusal(503, "it could not be recorded in time");
  return masked;
}
