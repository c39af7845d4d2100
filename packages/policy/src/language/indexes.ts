/** Finds the apps, exposure rules and rules that concern a tool, without trying them all. */

import { placeholderRulesOf, unmatchedRule } from "./built-in-rules.ts";
import { GlobIndex } from "./glob-index.ts";
import { type Guard, guardOf } from "./guard.ts";
import type { Identity, ToolApps } from "./identity.ts";
import { CLASSIFICATIONS, EXPOSURES, type Exposure, highest } from "./levels.ts";
import { indexBy } from "./multimap.ts";
import type { App, Policy, Rule } from "./schema.ts";
import { MCP_DESCRIPTIONS, MCP_READS, MCP_RESOURCE_LIST } from "./tool-name.ts";

interface RuleEntry {
  readonly position: number;
  readonly rule: Rule;
}

/** An exposure rule that concerns a tool. */
export interface Escalation {
  readonly exposure: Exposure;
  readonly guard: Guard;
  /** False if only a guess at the tool's name brings its exposure rule into scope. */
  readonly isCertain: boolean;
}

function addOwners<Owner>(found: Set<Owner>, index: ReadonlyMap<string, Owner[]>, keys: readonly string[]): Set<Owner> {
  for (const key of keys) for (const owner of index.get(key) ?? []) found.add(owner);
  return found;
}

/**
 * Builds a lookup of what a tool's apps, or `unmatched_tools`, say about it. A tool whose apps are guessed gets both.
 */
export function indexApps(policy: Policy) {
  const appsByName = new Map(Object.entries(policy.apps));
  const appsNamed = (names: readonly string[]) => names.flatMap((name) => appsByName.get(name) ?? []);
  const byTool = new GlobIndex(appsByName.values(), ({ tools }) => tools);
  const bySourceTool = new GlobIndex(appsByName.values(), ({ source_tools }) => source_tools);
  const baselineOf = (exposures: readonly (Exposure | undefined)[]) =>
    highest(EXPOSURES, [policy.default_exposure, ...exposures]) ?? policy.default_exposure;

  /**
   * Keeps the apps for which a call is a read. Every client asks an MCP server to describe itself, so neither a
   * wildcard nor a route alone makes that a read.
   */
  function readerOf({ name, apps }: ToolApps, method: string): ToolApps {
    const isDescription = MCP_DESCRIPTIONS.includes(method);
    const readName = isDescription ? { spellings: [], plainNames: [method] } : name;
    const [named, readers] = [byTool.match(readName), bySourceTool.match(readName)];
    const isRead = (app: App) => {
      if (MCP_READS.includes(method) || readers.has(app)) return true;
      const holdsData = method === MCP_RESOURCE_LIST && app.routes.length > 0;
      return app.source_tools.length === 0 && (!isDescription || holdsData || named.has(app));
    };
    return { name: readName, apps: apps.filter((each) => appsNamed([each]).some(isRead)) };
  }

  return (identity: Identity) => {
    const [method = ""] = identity.name.spellings;
    const reader = readerOf(identity, method);
    const unmatched = identity.certain.apps.length === 0 ? [policy.unmatched_tools ?? {}] : [];
    const unmatchedReads = MCP_DESCRIPTIONS.includes(method) ? [] : unmatched;
    const read = [...appsNamed(reader.apps), ...unmatchedReads];
    const classifications = read.map(({ classification }) => classification);
    const exposuresAs = ({ apps }: ToolApps) => [...appsNamed(apps), ...unmatched].map(({ exposure }) => exposure);
    return {
      reader,
      isUnmatched: unmatchedReads.length > 0,
      classification: highest(CLASSIFICATIONS, classifications) ?? null,
      tags: unmatchedReads.flatMap(({ tags = [] }) => tags).sort(),
      isUntrusted: read.some(({ untrusted }) => untrusted),
      baseline: baselineOf(exposuresAs(identity)),
      certainBaseline: baselineOf(exposuresAs(identity.certain)),
      isAlwaysExternal: exposuresAs(identity).includes("external"),
    };
  };
}

export function indexExposureRules({ exposure_rules: rules }: Policy) {
  const byTool = new GlobIndex(rules, ({ tools }) => tools);
  const byApp = indexBy(rules, ({ apps }) => apps);

  /** The highest exposure comes first, so that the first match decides. */
  return (identity: Identity): Escalation[] => {
    const inScopeOf = ({ name, apps }: ToolApps) => addOwners(byTool.match(name), byApp, apps);
    const [inScope, certain] = [[...inScopeOf(identity)], inScopeOf(identity.certain)];
    return EXPOSURES.toReversed()
      .flatMap((level) => inScope.filter(({ exposure }) => exposure === level))
      .map((rule) => ({ exposure: rule.exposure, guard: guardOf(rule, identity), isCertain: certain.has(rule) }));
  };
}

export function indexRules(policy: Policy) {
  const entries = [...policy.rules, ...placeholderRulesOf(policy)]
    .map((rule, position): RuleEntry => ({ position, rule }))
    .filter(({ rule }) => rule.enabled);
  const byTool = new GlobIndex(entries, ({ rule }) => rule.destination.tools);
  const byApp = indexBy(entries, ({ rule }) => rule.destination.apps);
  const unscoped = entries.filter(({ rule }) => rule.destination.apps.length + rule.destination.tools.length === 0);
  const unscopedByExposure = indexBy(unscoped, ({ rule }) => exposuresOf(rule));
  const forUnmatched = policy.unmatched_tools?.action ? [unmatchedRule(policy.unmatched_tools.action)] : [];

  return ({ name, apps, certain }: Identity, exposures: readonly Exposure[]): Rule[] => {
    const forTool = byTool.match(name);
    const matched = addOwners(new Set<RuleEntry>(), unscopedByExposure, exposures);
    const admit = (entry: RuleEntry) =>
      exposuresOf(entry.rule).some((each) => exposures.includes(each)) && matched.add(entry);
    for (const entry of forTool) if (entry.rule.destination.apps.length === 0) admit(entry);
    for (const app of apps) {
      for (const entry of byApp.get(app) ?? []) {
        if (forTool.has(entry) || entry.rule.destination.tools.length === 0) admit(entry);
      }
    }
    const inPolicyOrder = [...matched].sort((a, b) => a.position - b.position);
    return [...inPolicyOrder.map(({ rule }) => rule), ...(certain.apps.length === 0 ? forUnmatched : [])];
  };
}

/**
 * Lists the exposures that a rule covers. An `unknown` destination may be anywhere outside, so outside ones include it.
 */
export function exposuresOf({ destination: { exposure } }: Rule): readonly Exposure[] {
  if (exposure.length === 0) return EXPOSURES;
  return exposure.includes("external") || exposure.includes("public")
    ? [...new Set([...exposure, "unknown" as const])]
    : exposure;
}
