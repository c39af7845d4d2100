/** The entry point for Claude Code's hooks: one route each for a prompt, a call and an output. */
import { adviceOf } from "@headgate/engine/state";
import type { ToolUse, Verdict } from "@headgate/schemas";
import type { FastifyError, FastifyReply, FastifyRequest } from "fastify";
import { argumentsIn } from "../../firewall/arguments.ts";
import { type Caller, resolveCaller } from "../../firewall/caller.ts";
import { checkCall } from "../../firewall/calls.ts";
import { recordOutput } from "../../firewall/outputs.ts";
import { recordPrompt } from "../../firewall/prompts.ts";
import type { Front } from "../../front.ts";
import { reportError } from "../../http/errors.ts";
import { nameIn } from "../../http/headers.ts";
import { type Api, spec } from "../../http/schemas.ts";
import { limits } from "../../limits.ts";
import { Refusal } from "../../refusal.ts";
import { denial, unjudgedCall, unrecordedOutput, unrecordedPrompt } from "./failures.ts";
import { outputToRecord, replacementFor } from "./outputs.ts";
import {
  callInput,
  type FailedHook,
  failedHookOf,
  type HookResponse,
  type HookToolUse,
  hookQuery,
  hookResponse,
  outputInput,
  outputQuery,
  promptInput,
  promptQuery,
} from "./schemas.ts";

const HOOKS = "/v1/hooks/claude-code";
const response = { 200: hookResponse };

const SHELLS = ["Bash", "PowerShell", "Monitor"];
/** A model words these anew at each try, which would make an approved call a different one. They reach no program. */
const SHELL_REMARKS = ["description", "timeout"];

export function hookRoutes(api: Api, front: Front): void {
  /** After any status but 2xx, Claude Code goes on as if there were no hook. So a failure is answered with 200. */
  const failingWith =
    (render: (cause: string, hook: FailedHook) => HookResponse) =>
    (error: FastifyError | Refusal, request: FastifyRequest, reply: FastifyReply): void => {
      const cause = reportError(front, error, request, reply);
      void reply
        .code(200)
        .header("x-headgate-status", error.statusCode ?? 500)
        .send(render(cause, failedHookOf(request.body, request.query)));
    };

  /** A hook's body names no agent. A subagent's calls carry its parent's session, so both share what either has read. */
  const callerOf = (request: FastifyRequest, session: string): Promise<Caller> =>
    resolveCaller(front, request, { agent: nameIn(request.headers, "x-agent-key"), session });

  const promptSpec = spec(
    "Record a Claude Code prompt.",
    { access: "vouch", freshness: "decider" },
    { querystring: promptQuery, body: promptInput, response },
  );
  api.post(`${HOOKS}/prompt`, { ...promptSpec, errorHandler: failingWith(unrecordedPrompt) }, async (request) => {
    const { session_id, prompt, source } = request.body;
    const caller = await callerOf(request, session_id);
    const isFromUser = request.query.vouch.split(",").includes(source ?? "unmarked") && (source || !isNotice(prompt));
    if (isFromUser) await recordPrompt(front, caller, prompt);
    return {};
  });

  const callSpec = spec(
    "Judge a call from Claude Code's PreToolUse or PreSkillShellCommand hook.",
    { access: "agent", freshness: "decider", queue: "call", argumentFields: ["tool_input"] },
    { querystring: hookQuery, body: callInput, response },
  );
  api.post(`${HOOKS}/call`, { ...callSpec, errorHandler: failingWith(unjudgedCall) }, async (request) => {
    const { body } = request;
    const caller = await callerOf(request, body.session_id);
    const { verdict } = await checkCall(front, caller, parseToolUse(request, body, "hook_call"));
    return renderVerdict(verdict, body.hook_event_name);
  });

  const outputSpec = spec(
    "Record an output from Claude Code's PostToolUse or PostToolUseFailure hook.",
    { access: "agent", freshness: "try", verbatim: "tool_response", argumentFields: ["tool_input"] },
    { querystring: outputQuery, body: outputInput, response },
  );
  const options = { ...outputSpec, bodyLimit: limits.outputBodyBytesMax, errorHandler: failingWith(unrecordedOutput) };
  api.post(`${HOOKS}/output`, options, async (request): Promise<HookResponse> => {
    const { body } = request;
    const caller = await callerOf(request, body.session_id);
    const output = outputToRecord(body, request.verbatim, request.query);
    const { withheldBecause, masked } = await recordOutput(front, caller, {
      ...parseToolUse(request, body, "hook_output"),
      ...output,
      isLogUp: request.isCaughtUp,
    });
    if (withheldBecause !== null) throw new Refusal(503, withheldBecause);
    if (!masked || body.hook_event_name !== "PostToolUse") return {};
    const updatedToolOutput = replacementFor(body.tool_name, masked.json, output.json);
    return {
      hookSpecificOutput: { hookEventName: "PostToolUse", updatedToolOutput, additionalContext: masked.notice },
    };
  });
}

/** Claude Code wraps what it submits itself, such as a background task's result, in tags. */
function isNotice(prompt: string): boolean {
  return /<\/[\w-]+>/.test(prompt);
}

function parseToolUse(request: FastifyRequest, body: HookToolUse, path: ToolUse["path"]) {
  const { tool_name: tool, tool_input, tool_use_id, cwd } = body;
  const local = { cwd, ignored: SHELLS.includes(tool) ? SHELL_REMARKS : [] };
  const args = { ...argumentsIn(request, "tool_input", tool_input), local };
  return { tool, route: "", toolCallId: tool_use_id ?? "", path, arguments: args };
}

/** The response is never `allow`, which would skip Claude Code's own question to the user. */
function renderVerdict(verdict: Verdict, event: string): HookResponse {
  const { allowed, action, flow } = verdict;
  const message = verdict.denial?.message ?? flow?.message ?? "";
  if (allowed) return action === "warn" ? { systemMessage: `Headgate warns: ${message}` } : {};
  const heading = `${action === "pending_confirmation" ? "Held" : "Blocked"} by Headgate`;
  const denied = denial(event, `${heading}: ${message}\n${adviceOf(verdict)}`);
  if (!flow?.request) return denied;
  return { ...denied, systemMessage: `${heading}. An approver can run: headgate approvals approve ${flow.request.id}` };
}
