import type { AuditAnswer, NamedCounts, QueryOf } from "@headgate/schemas";
import type { Rollups } from "./rollups.ts";
import { allowedAgainstPolicyIn, callCountsOf, callsIn, type Names, sumOf, toolIn } from "./tally.ts";
import { refusalOf, type View } from "./view.ts";

/** The front matches each against the policy. docs/audit.md states the same figure. */
export const TOOLS_MAX = 2000;

type SummaryQuery = QueryOf<"SummariseAudit">;

export async function answerSummary(view: View, tenant: string, query: SummaryQuery): Promise<AuditAnswer> {
  const reading = await view.read(({ rollups }) => summaryOf(rollups, tenant, query));
  return reading.kind === "read" ? reading.result : refusalOf(reading);
}

export function summaryOf(rollups: Rollups, tenant: string, query: SummaryQuery): AuditAnswer {
  const { sinceMs, untilMs, bucketMs, limit } = query;
  const buckets = [];
  for (let startMs = sinceMs; startMs < untilMs; startMs += bucketMs)
    buckets.push(callCountsOf(rollups.countsOf(tenant, startMs, Math.min(startMs + bucketMs, untilMs))));
  const { counts, rules, agents, tools } = rollups.tallyOf(tenant, sinceMs, untilMs);
  // Before the lists are cut to the limit, which is no lumping.
  const lumped = { lumpedRules: sumOf(rules.rest), lumpedAgents: sumOf(agents.rest) };
  const busiest = (names: Names): NamedCounts[] =>
    names.trim(limit).map(([name, counts]) => ({ name, counts: callCountsOf(counts) }));
  return {
    kind: "AuditSummarised",
    totals: callCountsOf(counts),
    buckets,
    rules: busiest(rules),
    agents: busiest(agents),
    tools: tools.trim(TOOLS_MAX).map(([key, counts]) => ({ ...toolIn(key), calls: callsIn(counts) })),
    ...lumped,
    lumpedTools: sumOf(tools.rest),
    lastCallMs: rollups.lastCallMs(tenant),
    allowedAgainstPolicy: allowedAgainstPolicyIn(counts),
  };
}
