/** The filter options of the audit commands, and the query that they become. */

import type { Command } from "@commander-js/extra-typings";
import * as option from "../commands/history-options.ts";
import { checkWindow } from "../time-option.ts";

export const AUDIT = "/v1/tenant/me/audit";

type Filters = ReturnType<ReturnType<typeof withFilters>["opts"]>;

export type Query = Readonly<Record<string, string | number | undefined>>;

export function withFilters(command: Command) {
  return command
    .addOption(option.since())
    .addOption(option.until())
    .option("--session <id>")
    .option("--agent <id>")
    .option("--tool <name>", "the whole name, and not a glob")
    .option("--rule <id>", "a rule that fired")
    .option("--action <action>", "such as allow, block, require_approval, approved or policy.save")
    .option("--kind <kind>", "call, output, approval, admin, authority or rejection")
    .option("--severity <severity>", "informational, low, medium or high")
    .option("--request <id>", "an approval request")
    .option("--trace <id>", "the trace id in a traceparent");
}

export function queryOf(filters: Filters): Query {
  checkWindow(filters);
  const { since, until, session, agent, tool, rule, action, kind, severity, request, trace } = filters;
  const window = { since: since && since / 1000, until: until && until / 1000 };
  return {
    ...window,
    session_id: session,
    agent,
    tool,
    rule_id: rule,
    action,
    kind,
    severity,
    request_id: request,
    trace_id: trace,
  };
}

export function pathWith(path: string, query: Query): string {
  const given = Object.entries(query).filter(([, value]) => value !== undefined);
  return `${path}?${new URLSearchParams(given.map(([name, value]): [string, string] => [name, String(value)]))}`;
}
