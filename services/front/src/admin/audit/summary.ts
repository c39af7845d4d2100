/** The route that counts a tenant's calls by time, rule and agent. */

import { policyInForce } from "@headgate/engine/state";
import { compilePolicy, isUnmatchedTool } from "@headgate/policy";
import type { CallCounts } from "@headgate/schemas";
import { z } from "zod";
import type { Front } from "../../front.ts";
import { type Api, epochSeconds, optionalSeconds, queryInt, responses, seconds, spec } from "../../http/schemas.ts";
import { invalidField } from "../../refusal.ts";
import { isInOrder, OUT_OF_ORDER, windowInQuery } from "../time-window.ts";
import { AUDIT, askAudit } from "./queries.ts";

const MINUTE_MS = 60_000;
const HOUR_MS = 60 * MINUTE_MS;
const DAY_MS = 24 * HOUR_MS;
const USUAL_BUCKETS_MS = [MINUTE_MS, 5 * MINUTE_MS, 15 * MINUTE_MS, HOUR_MS, 6 * HOUR_MS, DAY_MS];
const USUAL_BUCKETS_MAX = 100;
const BUCKETS_MAX = 1000;
const BUCKET_SECONDS_MAX = 366 * 86_400;
const ROWS_MAX = 500;

const querystring = z
  .strictObject({
    ...windowInQuery,
    bucket_seconds: queryInt.min(60).max(BUCKET_SECONDS_MAX).multipleOf(60).optional(),
    limit: queryInt.min(1).max(ROWS_MAX).default(10).describe("The most rows in each list."),
  })
  .refine(isInOrder, OUT_OF_ORDER);

const count = z.int();
const counts = z.object({
  calls: count,
  allow: count,
  monitor: count,
  warn: count,
  require_approval: count,
  block: count,
});

const summary = z
  .object({
    tenant_id: z.string(),
    since: epochSeconds.describe("The start of the window in seconds since 1970, rounded down to a minute."),
    until: epochSeconds.describe("The end of the window in seconds since 1970, rounded up to a minute."),
    bucket_seconds: z.int(),
    totals: counts,
    allowed_against_policy: count.describe(
      "How many of the allowed calls went ahead in an outage, although the rules would have blocked or held them.",
    ),
    buckets: z
      .array(counts.extend({ at: epochSeconds }))
      .describe("The counts for each interval from `since` to `until`."),
    rules: z.array(counts.extend({ rule_id: z.string() })).describe("The calls that each rule matched, most first."),
    agents: z.array(counts.extend({ agent: z.string() })).describe("The calls of each agent, most first."),
    unmatched_tools: z
      .array(z.object({ tool: z.string(), route: z.string(), calls: count }))
      .describe("The tools that no app in the saved policy matches, with the most called first."),
    unmatched_tools_total: z.int().describe("The number of unmatched tools, regardless of `limit`."),
    lumped: z
      .object({ rules: count, agents: count, tools: count })
      .describe(
        "Uses that are not listed by name, because there were too many names. Totals and buckets include them.",
      ),
    last_call_at: epochSeconds.nullable().describe("The minute of the latest recorded call, even outside the window."),
  })
  .meta({ id: "AuditSummary" });

function showCounts({ allow, monitor, warn, requireApproval, block }: CallCounts): z.infer<typeof counts> {
  const calls = allow + monitor + warn + requireApproval + block;
  return { calls, allow, monitor, warn, require_approval: requireApproval, block };
}

function resolveWindow({ since, until, bucket_seconds }: z.infer<typeof querystring>) {
  const untilMs = Math.ceil((until ?? Math.max(Date.now(), since ?? 0) + 1) / MINUTE_MS) * MINUTE_MS;
  const sinceMs = Math.floor((since ?? untilMs - DAY_MS) / MINUTE_MS) * MINUTE_MS;
  const leastMs = (untilMs - sinceMs) / USUAL_BUCKETS_MAX;
  const usualMs = USUAL_BUCKETS_MS.find((each) => each >= leastMs) ?? Math.ceil(leastMs / DAY_MS) * DAY_MS;
  const bucketMs = bucket_seconds === undefined ? usualMs : bucket_seconds * 1000;
  if ((untilMs - sinceMs) / bucketMs > BUCKETS_MAX) {
    const msg = `gives more than ${BUCKETS_MAX} buckets in this window`;
    throw invalidField(["query", "bucket_seconds"], msg);
  }
  return { sinceMs, untilMs, bucketMs };
}

export function auditSummaryRoutes(api: Api, front: Front): void {
  const summarySpec = spec("Count calls by time, rule and agent.", "admin", {
    querystring,
    response: responses(summary),
  });
  api.get(`${AUDIT}/summary`, summarySpec, async ({ sender: { tenant }, query }) => {
    const { limit } = query;
    const window = resolveWindow(query);
    const found = await askAudit(front, tenant, { kind: "SummariseAudit", ...window, limit }, "AuditSummarised");
    // A policy that is turned off still says which tools belong to which apps.
    const { active, saved } = policyInForce(front.stream.control.of(tenant));
    const policy = active ?? (saved && compilePolicy(saved));
    const unmatched = found.tools.filter(({ tool, route }) => isUnmatchedTool(tool, route, policy));
    return {
      tenant_id: tenant,
      since: seconds(window.sinceMs),
      until: seconds(window.untilMs),
      bucket_seconds: seconds(window.bucketMs),
      totals: showCounts(found.totals),
      allowed_against_policy: found.allowedAgainstPolicy ?? 0,
      buckets: found.buckets.map((counts, index) => ({
        at: seconds(window.sinceMs + index * window.bucketMs),
        ...showCounts(counts),
      })),
      rules: found.rules.map(({ name, counts }) => ({ rule_id: name, ...showCounts(counts) })),
      agents: found.agents.map(({ name, counts }) => ({ agent: name, ...showCounts(counts) })),
      unmatched_tools: unmatched.slice(0, limit),
      unmatched_tools_total: unmatched.length,
      lumped: { rules: found.lumpedRules, agents: found.lumpedAgents, tools: found.lumpedTools },
      last_call_at: optionalSeconds(found.lastCallMs),
    };
  });
}
