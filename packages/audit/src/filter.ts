import { compileGlobs } from "@headgate/policy";
import { z } from "zod";
import { type AuditEvent, EVENT_KINDS, SEVERITIES } from "./event.ts";
import { findFilterSlips } from "./filter-slips.ts";

/** Matching costs their length times a name's, on a thread that all sinks share. */
const GLOB_CHARS_MAX = 1000;

const oneOf = <Item extends z.ZodType>(item: Item) => z.array(item).min(1).max(100).optional();
const name = z.string().min(1).max(256);

/** An event must match every part that is given, and one item of each. */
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

/** For a filter that somebody has just written. One that is stored is read as it always was, slips and all. */
export const newSinkFilter = sinkFilter.superRefine((filter, context) => {
  for (const { path, message } of findFilterSlips(filter))
    context.addIssue({ code: "custom", path: [...path], message });
});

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
