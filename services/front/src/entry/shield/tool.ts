import { randomBytes } from "node:crypto";
import { MODES } from "@headgate/schemas";
import type { FastifyRequest } from "fastify";
import { z } from "zod";
import { adviceTo } from "../../firewall/advice.ts";
import { argumentsIn } from "../../firewall/arguments.ts";
import { checkCall } from "../../firewall/calls.ts";
import { type Caller, callerOf } from "../../firewall/identity/callers.ts";
import { grantProof, requestProof } from "../../firewall/identity/proofs.ts";
import { type Recorded, recordOutput } from "../../firewall/outputs.ts";
import { nameIn } from "../../http/headers.ts";
import { RawJson, stringifyWithRaw } from "../../http/raw-json.ts";
import { type Api, answers, jsonObject, name, names, optionalText, sessionId, text } from "../../http/schemas.ts";
import { limits } from "../../limits.ts";
import type { Front } from "../../parts.ts";
import { BadAgentToken, Refusal } from "../../refusal.ts";
import { type Result, resultShape, verdictResults } from "./results.ts";

const toolUse = {
  tool_name: name,
  session_id: sessionId.nullish(),
  route: optionalText(limits.routeCharsMax),
  tool_call_id: optionalText(limits.nameCharsMax),
  tool_params: jsonObject.nullish(),
};

const degraded = z.boolean().describe("True if no decision came in time, and this server answered by itself");

const checkSchema = {
  summary: "Judge a tool call before it is made",
  body: z.compile(
    z.object({
      agent_key: name,
      ...toolUse,
      user_role: optionalText(limits.nameCharsMax),
      workflow: optionalText(limits.nameCharsMax),
      input_sources: z.array(text(limits.nameCharsMax)).max(limits.inputSourcesMax).nullish(),
      approval_grant: optionalText(limits.tokenCharsMax),
      approval_request_id: optionalText(limits.nameCharsMax),
    }),
    { strict: true },
  ),
  response: answers(
    z.object({
      allowed: z.boolean(),
      action: z.enum(["pass", "warn", "monitor", "pending_confirmation", "block"]),
      guardrail_results: z.array(resultShape),
      mode: z.enum(MODES),
      would_block: names,
      advice: z.string().nullable().describe("For a call that may not be made: what would be allowed instead"),
      degraded,
    }),
  ),
};

const outputAnswer = z.object({
  allowed: z.boolean(),
  action: z.enum(["pass", "log", "block"]),
  tags: names,
  guardrail_results: z.array(resultShape),
  tool_call_id: z.string(),
  degraded,
  masking_notice: z.string().optional().describe("If the output was masked, a sentence that tells the model so"),
  sanitized_output: z.unknown().describe("The output, masked if `use_sanitized_output` is set and the policy asks"),
});

const outputSchema = {
  summary: "Record what a tool returned",
  body: z.object({
    agent_key: optionalText(limits.nameCharsMax),
    ...toolUse,
    tool_output: z.unknown().nonoptional("required"),
    use_sanitized_output: z
      .boolean()
      .nullish()
      .describe("True if the model gets `sanitized_output`, and not the output"),
  }),
  response: answers(outputAnswer),
};

export function toolRoutes(api: Api, front: Front): void {
  api.post(
    "/v1/shield/tool/check",
    { schema: checkSchema, config: { access: "agent", freshness: "decider", carries: "call", hasArguments: true } },
    async (request) => {
      const { body, headers, sender } = request;
      const startedAtMs = performance.now();
      const caller = await callerOf(front, sender.tenant, headers);
      const role = caller.token?.user_role ?? (body.user_role || nameIn(headers, "x-user-role"));
      const grant = body.approval_grant;
      const { verdict, degraded } = await checkCall(front, sender, {
        use: useOf(body, body.agent_key, caller, "tool_check"),
        arguments: argumentsIn("tool_params", body.tool_params ?? {}, request.argumentTexts),
        role,
        agentHeader: nameIn(headers, "x-agent-key"),
        tokenKeyId: caller.token?.key_id ?? null,
        proof: grant ? await grantProof(front, sender.tenant, grant) : requestProof(body.approval_request_id),
        workflow: body.workflow ?? "",
        inputSources: body.input_sources ?? [],
      });
      const results = verdictResults(verdict, elapsedMs(startedAtMs));
      const denying = results.filter(({ action }) => action === "block" || action === "pending_confirmation");
      const { allowed, action, mode } = verdict;
      return {
        allowed,
        action,
        guardrail_results: results,
        mode,
        would_block: denying.map(({ guardrail }) => guardrail),
        advice: adviceTo(front, { tenant: sender.tenant, agent: body.agent_key, role }, verdict),
        degraded,
      };
    },
  );

  const outputOptions = { schema: outputSchema, bodyLimit: limits.outputBodyBytesMax };
  api.post(
    "/v1/shield/tool/output",
    {
      ...outputOptions,
      config: { access: "agent", freshness: "try", verbatim: "tool_output", carries: "output", hasArguments: true },
    },
    async (request, reply) => {
      const { body } = request;
      const startedAtMs = performance.now();
      const json = request.verbatim ?? "null";
      const tool_call_id = body.tool_call_id || `tc_${randomBytes(6).toString("hex")}`;
      const caller = await callerOf(front, request.sender.tenant, request.headers);
      const agent = outputAgent(request, body.agent_key || caller.token?.agent_id);
      const use = useOf({ ...body, tool_call_id }, agent, caller, "tool_output");
      const recorded = await recordOutput(front, request.sender, {
        use,
        arguments: body.tool_params ? argumentsIn("tool_params", body.tool_params, request.argumentTexts) : null,
        json,
        replaceable: body.use_sanitized_output ? "value" : null,
        isLogUp: request.isViewFresh,
      });
      const result = outputResult(recorded, use.session !== null, elapsedMs(startedAtMs));
      const { tags, masked, degraded } = recorded;
      const { passed: allowed, action } = result;
      const answer = { tags, allowed, degraded, action, guardrail_results: [result], tool_call_id };
      reply.type("application/json; charset=utf-8").serializer(stringifyWithRaw);
      return {
        ...answer,
        ...(masked && { masking_notice: masked.notice }),
        sanitized_output: new RawJson(masked?.json ?? json),
      };
    },
  );
}

function useOf<Path extends string>(
  body: z.infer<z.ZodObject<typeof toolUse>>,
  agent: string,
  { token, user }: Caller,
  path: Path,
) {
  if (token && token.agent_id !== agent) {
    throw new BadAgentToken(`The agent token is for '${token.agent_id}', not '${agent}'`);
  }
  const { session_id, tool_name, route, tool_call_id } = body;
  return {
    agent,
    session: session_id || (token?.session_id ?? null),
    keySession: null,
    user,
    instance: token?.agent_instance_id ?? null,
    tool: tool_name,
    route: route ?? "",
    toolCallId: tool_call_id ?? "",
    path,
  };
}

/** A key that is bound to one agent cannot put a read on another's record. */
function outputAgent(request: FastifyRequest, named: string | null | undefined): string {
  const bound = request.apiKey?.agent;
  const agent = named || nameIn(request.headers, "x-agent-key") || bound || "";
  if (bound && agent !== bound) throw new Refusal(403, `This key is for agent '${bound}', not '${agent}'`);
  return agent;
}

function outputResult(
  { tags, withheldBecause }: Recorded,
  hasSession: boolean,
  latencyMs: number,
): Result & Pick<z.infer<typeof outputAnswer>, "action"> {
  const allowed = withheldBecause === null;
  const kept = hasSession ? "Recorded with tags" : "No session_id was given, so no session holds these tags";
  const found = tags.length > 0 ? `${kept}: ${tags.join(", ")}` : "No sensitive data found";
  return {
    guardrail: "tool_output_sanitization",
    passed: allowed,
    action: allowed ? (tags.length > 0 ? "log" : "pass") : "block",
    message: withheldBecause ?? found,
    details: { tags },
    latency_ms: latencyMs,
  };
}

function elapsedMs(startedAtMs: number): number {
  return Math.round((performance.now() - startedAtMs) * 100) / 100;
}
