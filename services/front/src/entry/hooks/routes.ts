import type { ToolUse } from "@headgate/schemas";
import type { FastifyError, FastifyReply, FastifyRequest } from "fastify";
import { z } from "zod";
import { type Arguments, argumentsIn } from "../../firewall/arguments.ts";
import { checkCall } from "../../firewall/calls.ts";
import { type Caller, callerOf } from "../../firewall/identity/callers.ts";
import { recordOutput } from "../../firewall/outputs.ts";
import { recordPrompt } from "../../firewall/prompts.ts";
import { causeOf } from "../../http/errors.ts";
import { nameIn } from "../../http/headers.ts";
import type { Api } from "../../http/schemas.ts";
import { limits } from "../../limits.ts";
import type { Front } from "../../parts.ts";
import { BadAgentToken, Refusal } from "../../refusal.ts";
import { answerTo, type HookAnswer, hookAnswer, maskedAnswer } from "./answers.ts";
import { type FailedHook, unjudgedCall, unrecordedOutput, unrecordedPrompt } from "./failures.ts";
import {
  callInput,
  failedHookOf,
  type HookToolUse,
  hookQuery,
  outputInput,
  outputQuery,
  promptInput,
} from "./inputs.ts";
import { outputToRecord, replacementFor } from "./outputs.ts";

const HOOKS = "/v1/hooks/claude-code";
const response = { 200: hookAnswer };

const promptQuery = z.object({
  vouch: z
    .string()
    .regex(/^(user|sdk|unmarked)(,(user|sdk|unmarked))*$/, "must be any of user, sdk and unmarked, with commas between")
    .default("user")
    .describe("The values of `source` that count as the user's own prompt. `unmarked` is a prompt with none."),
});

export function hookRoutes(api: Api, front: Front): void {
  /** Claude Code goes on as if there were no hook after any status but 2xx. */
  const failingWith =
    (answer: (cause: string, hook: FailedHook) => HookAnswer) =>
    (error: FastifyError | Refusal, request: FastifyRequest, reply: FastifyReply): void => {
      const cause = causeOf(front, error, request, reply);
      void reply
        .code(200)
        .header("x-headgate-status", error.statusCode ?? 500)
        .send(answer(cause, failedHookOf(request.body, request.query)));
    };

  api.post(
    `${HOOKS}/prompt`,
    {
      schema: { summary: "Claude Code's UserPromptSubmit hook", querystring: promptQuery, body: promptInput, response },
      config: { access: "vouch", freshness: "decider" },
      errorHandler: failingWith(unrecordedPrompt),
    },
    async (request) => {
      const { session_id: session, prompt, source } = request.body;
      const agent = agentOf(request, null);
      if (request.query.vouch.split(",").includes(source ?? "unmarked") && (source || !isNotice(prompt))) {
        await recordPrompt(front, request.sender, { agent, session, prompt });
      }
      return {};
    },
  );

  api.post(
    `${HOOKS}/call`,
    {
      schema: {
        summary: "Claude Code's PreToolUse and PreSkillShellCommand hooks",
        querystring: hookQuery,
        body: callInput,
        response,
      },
      config: { access: "agent", freshness: "decider", carries: "call", hasArguments: true },
      errorHandler: failingWith(unjudgedCall),
    },
    async (request) => {
      const { body, headers, sender } = request;
      const caller = await callerOf(front, sender.tenant, headers);
      const { verdict } = await checkCall(front, sender, {
        use: useOf(request, body, caller, "hook_call"),
        arguments: hookArguments(request, body),
        role: caller.token?.user_role ?? nameIn(headers, "x-user-role"),
        agentHeader: null,
        tokenKeyId: caller.token?.key_id ?? null,
        proof: null,
        workflow: "",
        inputSources: [],
      });
      return answerTo(verdict, body.hook_event_name);
    },
  );

  api.post(
    `${HOOKS}/output`,
    {
      schema: {
        summary: "Claude Code's PostToolUse and PostToolUseFailure hooks",
        querystring: outputQuery,
        body: outputInput,
        response,
      },
      bodyLimit: limits.outputBodyBytesMax,
      config: { access: "agent", freshness: "try", verbatim: "tool_response", hasArguments: true },
      errorHandler: failingWith(unrecordedOutput),
    },
    async (request) => {
      const { body, headers, sender } = request;
      const output = outputToRecord(body, request.verbatim, request.query);
      const { withheldBecause, masked } = await recordOutput(front, sender, {
        use: useOf(request, body, await callerOf(front, sender.tenant, headers), "hook_output"),
        arguments: hookArguments(request, body),
        ...output,
        isLogUp: request.isViewFresh,
      });
      if (withheldBecause !== null) throw new Refusal(503, withheldBecause);
      if (!masked || body.hook_event_name !== "PostToolUse") return {};
      return maskedAnswer(replacementFor(body.tool_name, masked.json, output.json), masked.notice);
    },
  );
}

function hookArguments({ argumentTexts }: FastifyRequest, { tool_name, tool_input, cwd }: HookToolUse): Arguments {
  return { ...argumentsIn("tool_input", tool_input, argumentTexts), hook: { tool: tool_name, cwd } };
}

/** Claude Code wraps what it submits itself, such as a background task's result, in tags. */
function isNotice(prompt: string): boolean {
  return /<\/[\w-]+>/.test(prompt);
}

function agentOf(request: FastifyRequest, token: Caller["token"]): string {
  const bound = request.apiKey?.agent;
  const agent = nameIn(request.headers, "x-agent-key") ?? bound ?? token?.agent_id;
  if (!agent) throw new Refusal(400, "No agent is named: send X-Agent-Key, or use a key that is bound to one");
  if (bound && bound !== agent) throw new Refusal(403, `This key is for agent '${bound}', not '${agent}'`);
  if (token && token.agent_id !== agent) {
    throw new BadAgentToken(`The agent token is for '${token.agent_id}', not '${agent}'`);
  }
  return agent;
}

/** A subagent's calls carry its parent's session, and so share what either has read. */
function useOf(
  request: FastifyRequest,
  { session_id, tool_name, tool_use_id }: HookToolUse,
  { token, user }: Caller,
  path: ToolUse["path"],
): Omit<ToolUse, "argumentsDigest"> {
  return {
    agent: agentOf(request, token),
    session: session_id,
    keySession: null,
    user,
    instance: token?.agent_instance_id ?? null,
    tool: tool_name,
    route: "",
    toolCallId: tool_use_id ?? "",
    path,
  };
}
