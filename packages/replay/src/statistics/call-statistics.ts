/** Counts a replay's calls: in total, by rule, agent and tool, and over time. */

import type { Action, CallResult, PastCall } from "@headgate/engine/replay";
import { compilePolicy, isUnmatchedTool, type Policy, UNMATCHED_RULE_ID, UNSCANNED_TAG } from "@headgate/policy";
import type { ToolUse } from "@headgate/schemas";
import { replayLimits } from "../limits.ts";
import type { Change, Counts, Report } from "../report/schema.ts";
import { countCall, countChange, noCounts } from "./counts.ts";
import { Timeline } from "./timeline.ts";

const DAY_MS = 86_400_000;

type ToolRow = Counts & { readonly tool: string; readonly route: string; readonly tags: string[] };

/** The report's numbers, over the calls that pass its filters. */
export class CallStatistics {
  readonly totals = noCounts();
  readonly requests = { before: 0, after: 0 };
  readonly #answers = { before: noAnswers(), after: noAnswers() };
  readonly #rules = new Rows<Counts & { readonly rule: string | null }>();
  readonly #agents = new Rows<Counts & { readonly agent: string }>();
  readonly #tools = new Rows<ToolRow>();
  /** The rows of `#tools`, by route and then by tool. Two levels save building a key for each event. */
  readonly #toolsByRoute = new Map<string, Map<string, ToolRow>>();
  readonly #timeline = new Timeline();
  #firstMs: number | null = null;
  #lastMs: number | null = null;

  get leftOut(): number {
    return this.#rules.leftOut + this.#agents.leftOut + this.#tools.leftOut;
  }

  /** Counts one call. `cause` is the rule that is responsible for its change. */
  countCall(
    { use, atMs }: PastCall,
    before: CallResult,
    after: CallResult,
    change: Change | null,
    cause: string | null,
  ): void {
    const { agent } = use;
    this.#firstMs = Math.min(this.#firstMs ?? atMs, atMs);
    this.#lastMs = Math.max(this.#lastMs ?? atMs, atMs);
    this.#answers.before[before.action] += 1;
    this.#answers.after[after.action] += 1;
    countCall(this.totals, change);
    countCall(this.#agents.get(agent) ?? this.#agents.add(agent, { agent, ...noCounts() }), change);
    countCall(this.#toolRow(use), change);
    this.#timeline.count(atMs, change);
    const causeRow = change && this.#ruleRow(cause);
    if (change && causeRow) countChange(causeRow, change);
  }

  countFired(rules: readonly string[]): void {
    for (const rule of rules) countCall(this.#ruleRow(rule), null);
  }

  countOutput(use: ToolUse, tags: readonly string[]): void {
    const seen = this.#toolRow(use)?.tags;
    for (const tag of tags) {
      if (seen && seen.length < replayLimits.tagsPerToolMax && tag !== UNSCANNED_TAG && !seen.includes(tag))
        seen.push(tag);
    }
  }

  /** Gives this part of the report. `policy` says which rules might have fired, and which apps there are. */
  report(policy: Policy | null) {
    const compiled = policy && compilePolicy(policy);
    const tools = this.#tools
      .sorted()
      .map((row) => ({ ...row, apps: compiled?.forTool(row.tool, row.route).apps ?? [] }));
    const days = Math.max(1, ((this.#lastMs ?? 0) - (this.#firstMs ?? 0)) / DAY_MS);
    const cost = (requests: number) => ({ requests, per_day: rounded(requests / days) });
    const enabled = policy?.rules.filter((rule) => rule.enabled).map(({ id }) => id) ?? [];
    if (policy?.unmatched_tools?.action) enabled.push(UNMATCHED_RULE_ID);
    return {
      first_call_at: this.#firstMs && this.#firstMs / 1000,
      last_call_at: this.#lastMs && this.#lastMs / 1000,
      answers: structuredClone(this.#answers),
      approvals: { days: rounded(days), before: cost(this.requests.before), after: cost(this.requests.after) },
      by_rule: this.#rules.sorted(),
      by_agent: this.#agents.sorted(),
      by_tool: tools,
      rules_never_fired: enabled.filter((id) => !this.#rules.get(id)?.calls),
      unmatched_tools: tools
        .filter(({ tool, route }) => isUnmatchedTool(tool, route, compiled))
        .map(({ tool, route, calls }) => ({ tool, route, calls }))
        .sort((a, b) => b.calls - a.calls),
      timeline: this.#timeline.report(),
    } satisfies Partial<Report>;
  }

  #ruleRow(rule: string | null): Counts | undefined {
    return this.#rules.get(rule) ?? this.#rules.add(rule, { rule, ...noCounts() });
  }

  #toolRow({ tool, route }: ToolUse): ToolRow | undefined {
    const known = this.#toolsByRoute.get(route)?.get(tool);
    if (known) return known;
    const row = this.#tools.add(`${route.length} ${route}${tool}`, { tool, route, ...noCounts(), tags: [] });
    if (row)
      this.#toolsByRoute.set(route, (this.#toolsByRoute.get(route) ?? new Map<string, ToolRow>()).set(tool, row));
    return row;
  }
}

function noAnswers(): Record<Action, number> {
  return { allow: 0, warn: 0, require_approval: 0, block: 0 };
}

function rounded(value: number): number {
  return Math.round(value * 100) / 100;
}

/** A table's rows by name. Their number is limited, because agents choose the names of tools. */
class Rows<Row extends Counts> {
  /** How often a row could not be added because the table was full. */
  leftOut = 0;
  readonly #rows = new Map<string | null, Row>();

  get(name: string | null): Row | undefined {
    return this.#rows.get(name);
  }

  add(name: string | null, row: Row): Row | undefined {
    if (this.#rows.size < replayLimits.namesMax) return this.#rows.set(name, row).get(name);
    this.leftOut += 1;
    return undefined;
  }

  /** Gives copies of the rows, with the most changed first. */
  sorted(): Row[] {
    return structuredClone([...this.#rows.values()]).sort((a, b) => b.changed - a.changed || b.calls - a.calls);
  }
}
