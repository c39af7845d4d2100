/** A sink's filter, which chooses the audit events that the sink is sent. */

import { isDeepStrictEqual } from "node:util";
import { compileGlobs } from "@headgate/policy";
import { z } from "zod";
import { isAllowedAgainstPolicy } from "./calls.ts";
import { type AuditEvent, EVENT_KINDS, SEVERITIES } from "./event.ts";

/**
 * The most characters in all of a filter's globs. Matching costs their length times the tool name's, on a thread that
 * all sinks share.
 */
const GLOB_CHARS_MAX = 1000;

const oneOf = <Item extends z.ZodType>(item: Item) => z.array(item).min(1).max(100).optional();
const name = z.string().min(1).max(256);

/** The schema of a filter. An event must match every field that is given, and at least one item in each list. */
export const sinkFilter = z
  .strictObject({
    kinds: oneOf(z.enum(EVENT_KINDS).exclude(["test"])),
    actions: oneOf(name),
    agents: oneOf(name),
    tools: oneOf(name)
      .refine((globs = []) => globs.join("").length <= GLOB_CHARS_MAX, `may hold ${GLOB_CHARS_MAX} characters in all`)
      .describe("Globs, as in a policy"),
    rules: oneOf(name),
    min_severity: z.enum(SEVERITIES).optional(),
  })
  .meta({ id: "SinkFilter" });

export type SinkFilter = z.infer<typeof sinkFilter>;

/** Compiles a filter into a predicate. */
export function compileFilter(filter: SinkFilter): (event: AuditEvent) => boolean {
  const { kinds, actions, agents, rules, min_severity = "informational" } = filter;
  const isTool = filter.tools && compileGlobs(filter.tools);
  const severities = SEVERITIES.slice(SEVERITIES.indexOf(min_severity));
  return (event) =>
    severities.includes(event.severity) &&
    (kinds?.some((kind) => kind === event.kind) ?? true) &&
    (actions?.includes(event.action) ?? true) &&
    (agents?.some((agent) => agent === event.agent) ?? true) &&
    (rules?.some((rule) => event.rules.includes(rule)) ?? true) &&
    (!isTool || (event.tool !== null && isTool(event.tool)));
}

/** The filter that is stored for a Slack sink that is saved without one. */
export const DEFAULT_SLACK_FILTER: SinkFilter = { kinds: ["approval"], actions: ["requested"] };

/**
 * Compiles a Slack sink's filter. The default filter also matches a call that went ahead against the policy in an
 * outage, because approvers should know of it.
 */
export function compileSlackFilter(filter: SinkFilter): (event: AuditEvent) => boolean {
  const passes = compileFilter(filter);
  if (!isDeepStrictEqual(filter, DEFAULT_SLACK_FILTER)) return passes;
  return (event) => passes(event) || isAllowedAgainstPolicy(event);
}
