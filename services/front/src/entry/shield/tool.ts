/** Shield's two main routes: one judges a tool call before it is made, and the other records what the tool returned. */
import { randomBytes } from "node:crypto";
import { MODES } from "@headgate/schemas";
import { z } from "zod";
import { argumentsIn } from "../../firewall/arguments.ts";
import { resolveCaller } from "../../firewall/caller.ts";
import { checkCall } from "../../firewall/calls.ts";
import { type RecordedOutput, recordOutput } from "../../firewall/outputs.ts";
import { adviceFor } from "../../firewall/permissions.ts";
import type { Front } from "../../front.ts";
import { RawJson, stringifyWithRaw } from "../../http/raw-json.ts";
import {
  type Api,
  jsonObject,
  name,
  names,
  optionalText,
  responses,
  sessionId,
  spec,
  text,
} from "../../http/schemas.ts";
import { limits } from "../../limits.ts";
import { type Result, resultSchema, verdictResults } from "./results.ts";

const toolUse = {
  tool_name: name,
  session_id: sessionId.nullish(),
  route: optionalText(limits.routeCharsMax),
  tool_call_id: optionalText(limits.nameCharsMax),
  tool_params: jsonObject.nullish(),
};

const argumentFields = ["tool_params"];
const degraded = z.boolean().describe("True if no decision came in time, and this server answered by itself.");

const checkSpec = spec(
  "Judge a tool call before it is made.",
  { access: "agent", freshness: "decider", queue: "call", argumentFields },
  {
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
    response: responses(
      z.object({
        allowed: z.boolean(),
        action: z.enum(["pass", "warn", "monitor", "pending_confirmation", "block"]),
        guardrail_results: z.array(resultSchema),
        mode: z.enum(MODES),
        would_block: names,
        advice: z.string().nullable().describe("For a denied call, this says what would be allowed instead."),
        degraded,
      }),
    ),
  },
);

const outputResponse = z.object({
  allowed: z.boolean(),
  action: z.enum(["pass", "log", "block"]),
  tags: names,
  guardrail_results: z.array(resultSchema),
  tool_call_id: z.string(),
  degraded,
  masking_notice: z.string().optional().describe("If the output was masked, a sentence that tells the model so."),
  sanitized_output: z
    .unknown()
    .describe("The output. It is masked if `use_sanitized_output` is set and the policy says so."),
});

const outputSpec = spec(
  "Record what a tool returned.",
  { access: "agent", freshness: "try", verbatim: "tool_output", queue: "output", argumentFields },
  {
    body: z.object({
      agent_key: optionalText(limits.nameCharsMax),
      ...toolUse,
      tool_output: z.unknown().nonoptional("required"),
      use_sanitized_output: z
        .boolean()
        .nullish()
        .describe("Set this if you will give the model `sanitized_output` in place of the output."),
    }),
    response: responses(outputResponse),
  },
);

export function toolRoutes(api: Api, front: Front): void {
  api.post("/v1/shield/tool/check", checkSpec, async (request) => {
    const { body } = request;
    const startedAtMs = performance.now();
    const claims = {
      agent: body.agent_key,
      session: body.session_id,
      role: body.user_role,
      deciderChecksAgent: true,
    };
    const caller = await resolveCaller(front, request, claims);
    const { verdict, degraded } = await checkCall(front, caller, {
      tool: body.tool_name,
      route: body.route ?? "",
      toolCallId: body.tool_call_id ?? "",
      path: "tool_check",
      arguments: argumentsIn(request, "tool_params", body.tool_params ?? {}),
      workflow: body.workflow,
      inputSources: body.input_sources,
      grant: body.approval_grant,
      approvalRequestId: body.approval_request_id,
    });
    const results = verdictResults(verdict, elapsedMs(startedAtMs));
    const denying = results.filter(({ action }) => action === "block" || action === "pending_confirmation");
    return {
      allowed: verdict.allowed,
      action: verdict.action,
      guardrail_results: results,
      mode: verdict.mode,
      would_block: denying.map(({ guardrail }) => guardrail),
      advice: adviceFor(front, caller, verdict),
      degraded,
    };
  });

  const bodyLimit = limits.outputBodyBytesMax;
  api.post("/v1/shield/tool/output", { ...outputSpec, bodyLimit }, async (request, reply) => {
    const { body } = request;
    const startedAtMs = performance.now();
    const json = request.verbatim ?? "null";
    const toolCallId = body.tool_call_id || `tc_${randomBytes(6).toString("hex")}`;
    const claims = { agent: body.agent_key, session: body.session_id, defaultAgent: "" };
    const caller = await resolveCaller(front, request, claims);
    const recorded = await recordOutput(front, caller, {
      tool: body.tool_name,
      route: body.route ?? "",
      toolCallId,
      path: "tool_output",
      arguments: body.tool_params ? argumentsIn(request, "tool_params", body.tool_params) : null,
      json,
      replaceable: body.use_sanitized_output ? "value" : null,
      isLogUp: request.isCaughtUp,
    });
    const result = outputResult(recorded, caller.session !== null, elapsedMs(startedAtMs));
    const { tags, masked, degraded } = recorded;
    reply.type("application/json; charset=utf-8").serializer(stringifyWithRaw);
    return {
      tags,
      allowed: result.passed,
      degraded,
      action: result.action,
      guardrail_results: [result],
      tool_call_id: toolCallId,
      ...(masked && { masking_notice: masked.notice }),
      sanitized_output: new RawJson(masked?.json ?? json),
    };
  });
}

function outputResult(
  { tags, withheldBecause }: RecordedOutput,
  hasSession: boolean,
  latencyMs: number,
): Result & Pick<z.infer<typeof outputResponse>, "action"> {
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
