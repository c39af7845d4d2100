/** Finds the apps, exposure rules and rules that concern a tool, without trying them all. */

import { unmatchedRule } from "./built-in-rules.ts";
import { GlobIndex } from "./glob-index.ts";
import { type Guard, guardOf, type Member } from "./guard.ts";
import { CLASSIFICATIONS, EXPOSURES, type Exposure, highest } from "./levels.ts";
import { indexBy } from "./multimap.ts";
import type { App, Policy, Rule } from "./schema.ts";
import { MCP_READS, type ToolName } from "./tool-name.ts";

interface AppEntry {
  readonly position: number;
  readonly name: string;
  readonly app: App;
}

interface RuleEntry {
  readonly position: number;
  readonly rule: Rule;
}

export interface Escalation {
  readonly exposure: Exposure;
  readonly guard: Guard;
}

function inPolicyOrder<Entry extends { position: number }>(entries: Iterable<Entry>): Entry[] {
  return [...entries].sort((a, b) => a.position - b.position);
}

function addOwners<Owner>(found: Set<Owner>, index: ReadonlyMap<string, Owner[]>, keys: readonly string[]): Set<Owner> {
  for (const key of keys) for (const owner of index.get(key) ?? []) found.add(owner);
  return found;
}

export function indexApps(policy: Policy) {
  const entries = Object.entries(policy.apps).map(([name, app], position): AppEntry => ({ position, name, app }));
  const byTool = new GlobIndex(entries, ({ app }) => app.tools);
  const bySourceTool = new GlobIndex(entries, ({ app }) => app.source_tools);
  const byRoute = indexBy(entries, ({ app }) => app.routes.map((route) => route.toLowerCase()));

  return (tool: ToolName, route: string) => {
    const members = inPolicyOrder(addOwners(byTool.match(tool), byRoute, [route.toLowerCase(), tool.server ?? ""]));
    const readers = bySourceTool.match(tool);
    const isAlwaysRead = MCP_READS.includes(tool.spellings[0] ?? "");
    const sources = members.filter(
      (entry) => entry.app.source_tools.length === 0 || isAlwaysRead || readers.has(entry),
    );
    const unmatched = members.length === 0 ? [policy.unmatched_tools ?? {}] : [];
    const read = [...sources.map(({ app }) => app), ...unmatched];
    const exposures = [...members.map(({ app }) => app), ...unmatched].map(({ exposure }) => exposure);
    return {
      apps: members.map(({ name }) => name),
      readApps: sources.map(({ name }) => name),
      classification:
        highest(
          CLASSIFICATIONS,
          read.map(({ classification }) => classification),
        ) ?? null,
      tags: unmatched.flatMap(({ tags = [] }) => tags).sort(),
      isUntrusted: read.some(({ untrusted }) => untrusted),
      baseline: highest(EXPOSURES, [policy.default_exposure, ...exposures]) ?? policy.default_exposure,
      isAlwaysExternal: exposures.includes("external"),
    };
  };
}

export function indexExposureRules({ exposure_rules: rules }: Policy) {
  const byTool = new GlobIndex(rules, ({ tools }) => tools);
  const byApp = indexBy(rules, ({ apps }) => apps);

  /** Highest exposure first, so that the first hit settles the call. */
  return (tool: ToolName, member: Member): Escalation[] => {
    const inScope = [...addOwners(byTool.match(tool), byApp, member.apps)];
    return EXPOSURES.toReversed()
      .flatMap((level) => inScope.filter(({ exposure }) => exposure === level))
      .map((rule) => ({ exposure: rule.exposure, guard: guardOf(rule, member) }));
  };
}

export function indexRules(policy: Policy) {
  const entries = policy.rules
    .map((rule, position): RuleEntry => ({ position, rule }))
    .filter(({ rule }) => rule.enabled);
  const byTool = new GlobIndex(entries, ({ rule }) => rule.destination.tools);
  const byApp = indexBy(entries, ({ rule }) => rule.destination.apps);
  const unscoped = entries.filter(({ rule }) => rule.destination.apps.length + rule.destination.tools.length === 0);
  const unscopedByExposure = indexBy(unscoped, ({ rule }) => exposuresOf(rule));
  const forUnmatched = policy.unmatched_tools?.action ? [unmatchedRule(policy.unmatched_tools.action)] : [];

  return (tool: ToolName, apps: readonly string[], exposure: Exposure): Rule[] => {
    const forTool = byTool.match(tool);
    const matched = new Set(unscopedByExposure.get(exposure));
    const admit = (entry: RuleEntry) => exposuresOf(entry.rule).includes(exposure) && matched.add(entry);
    for (const entry of forTool) if (entry.rule.destination.apps.length === 0) admit(entry);
    for (const app of apps) {
      for (const entry of byApp.get(app) ?? []) {
        if (forTool.has(entry) || entry.rule.destination.tools.length === 0) admit(entry);
      }
    }
    return [...inPolicyOrder(matched).map(({ rule }) => rule), ...(apps.length === 0 ? forUnmatched : [])];
  };
}

/** A destination that cannot be seen may be anywhere outside. */
export function exposuresOf({ destination: { exposure } }: Rule): readonly Exposure[] {
  if (exposure.length === 0) return EXPOSURES;
  return exposure.includes("external") || exposure.includes("public")
    ? [...new Set([...exposure, "unknown" as const])]
    : exposure;
}
