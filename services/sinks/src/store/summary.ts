/** Answers `SummariseAudit` queries from the roll-ups. */

import type { AuditAnswer, NamedCounts, QueryOf } from "@headgate/schemas";
import type { AuditIndex } from "./audit-index.ts";
import { allowedAgainstPolicyIn, type CountsByName, callCountsOf, callsIn, parseToolKey, sumOf } from "./call-stats.ts";
import type { Rollups } from "./rollups.ts";

/**
 * The most tools in a summary, since the front matches each against the policy. docs/audit.md states the same figure.
 */
export const TOOLS_MAX = 2000;

type SummaryQuery = QueryOf<"SummariseAudit">;

/** Answers with a summary, once the index has caught up with the log. */
export function answerSummary(audit: AuditIndex, tenant: string, query: SummaryQuery): Promise<AuditAnswer> {
  return audit.read(({ rollups }) => summaryOf(rollups, tenant, query));
}

/** Counts a window's calls in total, by time bucket, and by rule, agent and tool. */
export function summaryOf(rollups: Rollups, tenant: string, query: SummaryQuery): AuditAnswer {
  const { sinceMs, untilMs, bucketMs, limit } = query;
  const buckets = [];
  for (let startMs = sinceMs; startMs < untilMs; startMs += bucketMs)
    buckets.push(callCountsOf(rollups.countsOf(tenant, startMs, Math.min(startMs + bucketMs, untilMs))));
  const { counts, rules, agents, tools } = rollups.statsOf(tenant, sinceMs, untilMs);
  // Count the unnamed calls first, because cutting the lists to the query's limit adds to `rest`.
  const lumped = { lumpedRules: sumOf(rules.rest), lumpedAgents: sumOf(agents.rest) };
  const busiest = (names: CountsByName): NamedCounts[] =>
    names.trim(limit).map(([name, counts]) => ({ name, counts: callCountsOf(counts) }));
  return {
    kind: "AuditSummarised",
    totals: callCountsOf(counts),
    buckets,
    rules: busiest(rules),
    agents: busiest(agents),
    tools: tools.trim(TOOLS_MAX).map(([key, counts]) => ({ ...parseToolKey(key), calls: callsIn(counts) })),
    ...lumped,
    lumpedTools: sumOf(tools.rest),
    lastCallMs: rollups.lastCallMs(tenant),
    allowedAgainstPolicy: allowedAgainstPolicyIn(counts),
  };
}
