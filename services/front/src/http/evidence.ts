/** The evidence behind a verdict as the API spells it: sources, destinations and violations. Several routes show them. */
import { CLASSIFICATIONS, EXPOSURES } from "@headgate/policy";
import { type Destination, type Flow, type Source, VALUE_ORIGINS } from "@headgate/schemas";
import { z } from "zod";
import { epochSeconds, names, seconds } from "./schemas.ts";

export const sourceSchema = z
  .object({
    apps: names,
    tool: z.string(),
    route: z.string(),
    classification: z.enum(CLASSIFICATIONS).nullable(),
    tags: names,
    untrusted: z.boolean(),
    evidence: z.string(),
    path: z.string(),
    tool_call_id: z.string(),
    at: epochSeconds,
    scope: z.enum(["session", "principal", "reference", "call"]),
  })
  .meta({ id: "Source" });

export const destinationSchema = z
  .object({ tool: z.string(), apps: names, exposure: z.enum(EXPOSURES) })
  .meta({ id: "Destination" });

export const flowActionSchema = z.enum(["allow", "warn", "require_approval", "block"]);

export const violationSchema = z
  .object({
    rule_id: z.string(),
    action: flowActionSchema,
    description: z.string(),
    rule_message: z.string(),
    min_approvals: z.int(),
    approval_ttl_seconds: z.int(),
    sources: z.array(sourceSchema),
    source_count: z.int(),
    origins: z.array(z.object({ param: z.string(), origin: z.enum(VALUE_ORIGINS).nullable() })),
    advice: z.string(),
    destination: destinationSchema,
  })
  .meta({ id: "Violation" });

export function showSource(source: Source): z.infer<typeof sourceSchema> {
  const { apps, tool, route, classification, tags, isUntrusted, evidence, path, toolCallId, atMs, scope } = source;
  return {
    apps,
    tool,
    route,
    classification,
    tags,
    untrusted: isUntrusted,
    evidence,
    path,
    tool_call_id: toolCallId,
    at: seconds(atMs),
    scope,
  };
}

export function showDestination({ tool, apps, exposure }: Destination): z.infer<typeof destinationSchema> {
  return { tool, apps, exposure };
}

export function showViolations(flow: Pick<Flow, "violations" | "destination">): z.infer<typeof violationSchema>[] {
  return flow.violations.map((violation) => ({
    rule_id: violation.ruleId,
    action: violation.action,
    description: violation.description,
    rule_message: violation.ruleMessage,
    min_approvals: violation.minApprovals,
    approval_ttl_seconds: violation.approvalTtlSeconds,
    sources: violation.sources.map(showSource),
    source_count: violation.sourceCount,
    origins: violation.origins.map(({ param, origin }) => ({ param, origin })),
    advice: violation.advice,
    destination: showDestination(flow.destination),
  }));
}
