/** The route that judges an imagined call under the saved policy or a given one, without recording anything. */

import { findingMessage, lineageLines, policyInForce } from "@headgate/engine/state";
import { POLICY_LIMITS, type Policy } from "@headgate/policy";
import { z } from "zod";
import { flowResult, resultSchema } from "../../entry/shield/results.ts";
import type { Front } from "../../front.ts";
import {
  destinationSchema,
  flowActionSchema,
  showDestination,
  showSource,
  showViolations,
  sourceSchema,
  violationSchema,
} from "../../http/evidence.ts";
import { type Api, FLOW_CONTROL, jsonObject, name, names, optionalText, responses, spec } from "../../http/schemas.ts";
import { limits } from "../../limits.ts";
import { Refusal } from "../../refusal.ts";
import { policyBody, requireValidPolicy } from "./routes.ts";

const route = optionalText(limits.routeCharsMax);
const tags = z.array(z.string().min(1).max(POLICY_LIMITS.tagCharsMax)).max(limits.simulatedTagsMax);

const simulateSpec = spec("Judge an imagined call, without touching any session.", "any key", {
  body: z.object({
    tool_name: name,
    route,
    tool_params: jsonObject.nullish(),
    resource: optionalText(limits.resourceCharsMax),
    sources: z
      .array(z.object({ tool_name: name, route, tool_params: jsonObject.nullish(), tags: tags.nullish() }))
      .max(limits.simulatedSourcesMax)
      .nullish()
      .describe("What the session has read, oldest first"),
    prompt: z.string().nullish().describe("What the user asked for"),
    agent_key: optionalText(limits.nameCharsMax),
    policy: policyBody.optional().describe("The saved policy, if left out"),
  }),
  response: responses(
    z.object({
      destination: destinationSchema,
      rules_matching_destination: names,
      recorded_sources: z.array(sourceSchema),
      decision: z.object({
        action: flowActionSchema.describe("Whatever the policy's mode"),
        violations: z.array(violationSchema),
        destination: destinationSchema,
        message: z.string(),
        lineage: names,
      }),
      result: resultSchema.nullable(),
      note: z.string(),
    }),
  ),
});

export function simulateRoutes(api: Api, front: Front): void {
  const { stream, threads } = front;

  function savedPolicy(tenant: string): Policy {
    const { saved, errors } = policyInForce(stream.control.of(tenant));
    if (errors.length > 0) throw new Refusal(422, { message: "invalid flow policy", errors });
    if (!saved) throw new Refusal(404, "No flow policy is saved. Save one, or send one as `policy`.");
    return saved;
  }

  api.post(`${FLOW_CONTROL}/simulate`, simulateSpec, async ({ sender, body }) => {
    const isGiven = body.policy !== undefined && body.policy !== null;
    const policy = isGiven ? (await requireValidPolicy(front, sender, body.policy)).policy : savedPolicy(sender.tenant);
    const scenarioJson = JSON.stringify({
      tool: body.tool_name,
      route: body.route ?? "",
      arguments: body.tool_params ?? {},
      resource: body.resource ?? undefined,
      reads: (body.sources ?? []).map((read) => ({
        tool: read.tool_name,
        route: read.route ?? "",
        tags: read.tags ?? [],
        arguments: read.tool_params ?? undefined,
      })),
      prompt: body.prompt ?? undefined,
      agent: body.agent_key ?? undefined,
      atMs: Date.now(),
    });
    const load = { tenant: sender.tenant, bytes: scenarioJson.length };
    const { ruleIds, recorded, flow } = await threads.run("simulateCall", { policy, scenarioJson }, load);
    const destination = showDestination(flow.destination);
    const [top] = flow.violations;
    const message = top ? findingMessage(top, flow.destination) : "";
    return {
      destination,
      rules_matching_destination: ruleIds,
      recorded_sources: recorded.map(showSource),
      decision: {
        action: flow.action,
        violations: showViolations(flow),
        destination,
        message,
        lineage: lineageLines(flow),
      },
      result: ruleIds.length > 0 ? flowResult(flow, 0) : null,
      note: policy.enabled ? "Nothing was recorded." : "The policy is disabled, so no real call would be judged by it.",
    };
  });
}
