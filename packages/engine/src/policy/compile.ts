import { CallArguments } from "../arguments/call-arguments.ts";
import type { JsonObject } from "../arguments/json.ts";
import { type Condition, compileCondition } from "./condition.ts";
import { GlobIndex } from "./glob-index.ts";
import { CLASSIFICATIONS, type Classification, EXPOSURES, type Exposure, highest } from "./levels.ts";
import { POLICY_LIMITS } from "./limits.ts";
import { append } from "./multimap.ts";
import type { App, Policy, Rule } from "./schema.ts";
import { classifyTags } from "./tags.ts";
import { MCP_READS, parseToolName, type ToolName } from "./tool-name.ts";

export interface CompiledPolicy {
  readonly policy: Policy;
  /** Cached. `route` is "" for none. */
  place(tool: string, route: string): Placement;
  /** The built-in tags, overridden by `tag_classifications`. */
  readonly tagClassifications: ReadonlyMap<string, Classification>;
}

/** Where a tool stands in a policy. */
export interface Placement {
  /** In policy order. */
  readonly apps: readonly string[];
  /** What reading with this tool gives: the highest among its apps whose `source_tools` match. */
  readonly classification: Classification | null;
  /** `args` is called at most once, and only if an exposure rule in scope could raise the exposure. */
  exposureOf(args: () => JsonObject, resource?: string): Exposure;
  /** The enabled rules whose destination matches, in policy order. */
  rulesFor(exposure: Exposure): readonly Rule[];
}

interface AppEntry {
  readonly position: number;
  readonly name: string;
  readonly app: App;
}

interface RuleEntry {
  readonly position: number;
  readonly rule: Rule;
}

interface Escalation {
  readonly exposure: Exposure;
  readonly hits: Condition;
}

function inPolicyOrder<Entry extends { position: number }>(entries: Iterable<Entry>): Entry[] {
  return [...entries].sort((a, b) => a.position - b.position);
}

function indexBy<Owner>(owners: readonly Owner[], keysOf: (owner: Owner) => readonly string[]): Map<string, Owner[]> {
  const index = new Map<string, Owner[]>();
  for (const owner of owners) for (const key of keysOf(owner)) append(index, key, owner);
  return index;
}

function addOwners<Owner>(found: Set<Owner>, index: ReadonlyMap<string, Owner[]>, keys: readonly string[]): Set<Owner> {
  for (const key of keys) for (const owner of index.get(key) ?? []) found.add(owner);
  return found;
}

function indexApps(policy: Policy) {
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
    const classes = sources.map(({ app }) => app.classification);
    const baselines = [policy.default_exposure, ...members.map(({ app }) => app.exposure)];
    return {
      apps: members.map(({ name }) => name),
      classification: highest(CLASSIFICATIONS, classes) ?? null,
      baseline: highest(EXPOSURES, baselines) ?? policy.default_exposure,
    };
  };
}

function indexExposureRules(policy: Policy) {
  const entries = policy.exposure_rules.map((rule) => ({
    rule,
    exposure: rule.exposure,
    hits: compileCondition(rule),
  }));
  const byTool = new GlobIndex(entries, ({ rule }) => rule.tools);
  const byApp = indexBy(entries, ({ rule }) => rule.apps);

  /** Highest exposure first, so that the first hit settles the call. */
  return (tool: ToolName, apps: readonly string[], baseline: Exposure): Escalation[] => {
    const inScope = [...addOwners(byTool.match(tool), byApp, apps)];
    const higher = EXPOSURES.slice(EXPOSURES.indexOf(baseline) + 1).reverse();
    return higher.flatMap((level) => inScope.filter(({ exposure }) => exposure === level));
  };
}

function indexRules(policy: Policy) {
  const entries = policy.rules
    .map((rule, position): RuleEntry => ({ position, rule }))
    .filter(({ rule }) => rule.enabled);
  const byTool = new GlobIndex(entries, ({ rule }) => rule.destination.tools);
  const byApp = indexBy(entries, ({ rule }) => rule.destination.apps);
  const unscoped = entries.filter(({ rule }) => rule.destination.apps.length + rule.destination.tools.length === 0);
  const unscopedByExposure = indexBy(unscoped, ({ rule }) => exposuresOf(rule));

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
    return inPolicyOrder(matched).map(({ rule }) => rule);
  };
}

function exposuresOf({ destination }: Rule): readonly Exposure[] {
  return destination.exposure.length > 0 ? destination.exposure : EXPOSURES;
}

export function compilePolicy(policy: Policy): CompiledPolicy {
  const findApps = indexApps(policy);
  const findEscalations = indexExposureRules(policy);
  const findRules = indexRules(policy);

  // Most placements serve only to label a fact, so the destination's side is worked out when first asked for.
  function placeAfresh(name: string, route: string): Placement {
    const tool = parseToolName(name);
    const { apps, classification, baseline } = findApps(tool, route);
    let escalations: readonly Escalation[] | undefined;
    const rules: Partial<Record<Exposure, readonly Rule[]>> = {};
    return {
      apps,
      classification,
      exposureOf(args, resource) {
        escalations ??= findEscalations(tool, apps, baseline);
        if (escalations.length === 0) return baseline;
        const call = new CallArguments(args, resource);
        return escalations.find(({ hits }) => hits(call))?.exposure ?? baseline;
      },
      rulesFor(exposure) {
        rules[exposure] ??= findRules(tool, apps, exposure);
        return rules[exposure];
      },
    };
  }

  // Emptied when full, where an LRU would make every hit pay for bookkeeping. Two levels spare a hit building a key.
  const placementsByRoute = new Map<string, Map<string, Placement>>();
  let cachedCount = 0;

  function place(tool: string, route: string): Placement {
    const cached = placementsByRoute.get(route)?.get(tool);
    if (cached) return cached;
    if (++cachedCount > POLICY_LIMITS.cachedPlacementsMax) {
      placementsByRoute.clear();
      cachedCount = 1;
    }
    const placement = placeAfresh(tool, route);
    placementsByRoute.set(route, (placementsByRoute.get(route) ?? new Map<string, Placement>()).set(tool, placement));
    return placement;
  }

  return { policy, place, tagClassifications: classifyTags(policy.tag_classifications) };
}
