/**
 * Compiles a validated policy into indexes that answer, for each tool, what it reads, where it sends and which rules
 * apply.
 */

import { CallReader } from "../arguments/call-reader.ts";
import { compileDomainList } from "../arguments/host.ts";
import type { JsonObject } from "../arguments/json.ts";
import { memoize } from "../memoize.ts";
import { adviceFor } from "./advice.ts";
import { type Guard, guardOf, isGuarded, matchesGuard } from "./guard.ts";
import { indexIdentities } from "./identity.ts";
import { type Escalation, exposuresOf, indexApps, indexExposureRules, indexRules } from "./indexes.ts";
import { atLeast, type Classification, EXPOSURES, type Exposure } from "./levels.ts";
import { POLICY_LIMITS } from "./limits.ts";
import type { Policy, Rule } from "./schema.ts";
import { indexSelectors, NO_SELECTORS, type Selectors, testsOrigins } from "./selectors.ts";
import { classifyTags } from "./tags.ts";
import { MCP_DESCRIPTIONS } from "./tool-name.ts";

/** A policy that is ready to judge calls. */
export interface CompiledPolicy {
  readonly policy: Policy;
  /** Returns the part of the policy that concerns one tool, from a cache. `route` is "" if the call has none. */
  forTool(tool: string, route: string): ToolPolicy;
  /** The built-in tags, overridden by `tag_classifications`. */
  readonly tagClassifications: ReadonlyMap<string, Classification>;
  /** Whether any rule tests where a value came from. */
  readonly testsOrigins: boolean;
  /** Whether the policy has resources, stores or conditions on origins. If not, a call leaves only its apps' labels. */
  readonly hasSelectors: boolean;
  isTrustedHost(host: string): boolean;
}

/** The part of a policy that concerns one tool. */
export interface ToolPolicy {
  readonly tool: string;
  readonly route: string;
  /** The tool's apps in policy order, including those that are guessed from the end of its name. */
  readonly apps: readonly string[];
  /** Whether `unmatched_tools` labels its reads, which is also so if its apps are only guessed. */
  readonly isUnmatched: boolean;
  /** The classification of what it reads: the highest among its apps whose `source_tools` match. */
  readonly classification: Classification | null;
  /** The tags of what it reads, sorted. Only `unmatched_tools` gives any. */
  readonly tags: readonly string[];
  readonly isUntrusted: boolean;
  /** Whether a call may leave a label in its session. */
  readonly isRead: boolean;
  readonly selectors: Selectors;
  /** Where a call sends data. `args` is called at most once, and only if an exposure rule could raise the exposure. */
  exposureOf(args: (() => JsonObject) | null, resource?: string): Exposure;
  /** The same as `exposureOf`, for a caller that already has a reader of the call. */
  exposureIn(reader: CallReader): Exposure;
  /**
   * The exposures that bring a call under a rule. An exception must list them all. `unknown` outranks `external`, but a
   * call that also names an outsider is known to leave, and so has both.
   */
  exposuresUnder(rule: Rule, exposure: Exposure, reader: CallReader): readonly Exposure[];
  /** The enabled rules whose destination matches, in policy order. */
  rulesFor(exposure: Exposure): readonly Rule[];
  /** A rule's conditions and exceptions for this tool, or null if it has none. */
  guardOf(rule: Rule): Guard | null;
  /** Whether anything but the exposure depends on the call's arguments. */
  needsAssessment(exposure: Exposure): boolean;
  /** Tells the model how to make the call within a rule. It is "" if there is no way. */
  adviceFor(rule: Rule, exposure: Exposure): string;
}

/** What is cached for one tool's calls with one exposure. */
interface RulesForExposure {
  readonly rules: readonly Rule[];
  readonly needsAssessment: boolean;
  adviceFor(rule: Rule): string;
}

/** Compiles a policy that `validatePolicy` or `validateStoredPolicy` has returned. */
export function compilePolicy(policy: Policy): CompiledPolicy {
  const identify = indexIdentities(policy);
  const findApps = indexApps(policy);
  const findEscalations = indexExposureRules(policy);
  const findRules = indexRules(policy);
  const findSelectors = indexSelectors(policy);
  const trusted = [
    ...(policy.trusted_domains ?? []).map((domain) => `anything at ${domain}`),
    ...(policy.trusted_fields ?? []).map(
      ({ fields, as, tools, apps }) =>
        `${as ? `${as} in ` : ""}\`${fields.join("`, `")}\` of ${[...tools, ...apps].join(", ")}`,
    ),
  ];

  // Most tools are looked up only to label a fact, so what concerns them as destinations is computed on first use.
  function compileTool(name: string, route: string): ToolPolicy {
    const identity = identify(name, route);
    const { reader, isUnmatched, classification, tags, isUntrusted, ...floors } = findApps(identity);
    const { baseline, certainBaseline, isAlwaysExternal } = floors;
    const selectors = findSelectors(identity, reader);
    let escalations: readonly Escalation[] | undefined;
    let raising: readonly Escalation[] | undefined;
    const byExposure: Partial<Record<Exposure, RulesForExposure>> = {};
    const escalationsOnce = () => {
      escalations ??= findEscalations(identity);
      return escalations;
    };
    const raisingOnce = () => {
      raising ??= escalationsOnce().filter(({ exposure }) => !atLeast(EXPOSURES, baseline, exposure));
      return raising;
    };
    const isExternal = (reader: CallReader) =>
      isAlwaysExternal ||
      escalationsOnce().some(({ exposure, guard }) => exposure === "external" && matchesGuard(guard, reader));
    /**
     * If a guess at the tool's name may have raised the exposure, adds each exposure that the call may have without it.
     */
    const withUnguessed = (exposure: Exposure): Exposure[] => {
      const isGuessed = (each: Escalation) => !each.isCertain && each.exposure === exposure;
      const isRaised = exposure === baseline ? baseline !== certainBaseline : raisingOnce().some(isGuessed);
      if (!isRaised) return [exposure];
      const certain = escalationsOnce().flatMap((each) => (each.isCertain ? each.exposure : []));
      const between = EXPOSURES.slice(EXPOSURES.indexOf(certainBaseline) + 1, EXPOSURES.indexOf(exposure));
      return [certainBaseline, ...between.filter((each) => certain.includes(each)), exposure];
    };
    const compileExposure = (exposure: Exposure): RulesForExposure => {
      const rules = findRules(identity, withUnguessed(exposure));
      return {
        rules,
        needsAssessment: selectors.resources.length + selectors.items.length > 0 || rules.some(isGuarded),
        adviceFor: memoize((rule) => {
          const covered = exposuresOf(rule);
          const causes = raisingOnce().filter((each) => covered.includes(each.exposure));
          const escalations = covered.includes(baseline) ? null : causes.map(({ guard }) => guard);
          return adviceFor(rule, { guard: toolPolicy.guardOf(rule), escalations, exposure, trusted });
        }),
      };
    };
    const cachedFor = (exposure: Exposure): RulesForExposure => {
      byExposure[exposure] ??= compileExposure(exposure);
      return byExposure[exposure];
    };
    const toolPolicy: ToolPolicy = {
      tool: name,
      route,
      apps: identity.apps,
      isUnmatched,
      classification,
      tags,
      isUntrusted,
      isRead: classification !== null || tags.length > 0 || isUntrusted || selectors !== NO_SELECTORS,
      selectors,
      exposureOf: (args, resource) =>
        toolPolicy.exposureIn(new CallReader({ arguments: args, resource: () => resource })),
      exposureIn(reader) {
        for (const { exposure, guard } of raisingOnce()) if (matchesGuard(guard, reader)) return exposure;
        return baseline;
      },
      exposuresUnder(rule, exposure, reader) {
        const covered = exposuresOf(rule);
        const exposures = withUnguessed(exposure).filter((each) => covered.includes(each));
        const isBoth = exposure === "unknown" && covered.includes("external") && isExternal(reader);
        return isBoth ? ["external", ...exposures] : exposures;
      },
      rulesFor: (exposure) => cachedFor(exposure).rules,
      guardOf: memoize((rule) => (isGuarded(rule) ? guardOf(rule, identity) : null)),
      needsAssessment: (exposure) => cachedFor(exposure).needsAssessment,
      adviceFor: (rule, exposure) => cachedFor(exposure).adviceFor(rule),
    };
    return toolPolicy;
  }

  // A full cache is cleared, since an LRU cache would add bookkeeping to every hit. Nested maps save building a key.
  const toolsByRoute = new Map<string, Map<string, ToolPolicy>>();
  let cachedCount = 0;

  function forTool(tool: string, route: string): ToolPolicy {
    const cached = toolsByRoute.get(route)?.get(tool);
    if (cached) return cached;
    if (++cachedCount > POLICY_LIMITS.cachedToolsMax) {
      toolsByRoute.clear();
      cachedCount = 1;
    }
    const toolPolicy = compileTool(tool, route);
    toolsByRoute.set(route, (toolsByRoute.get(route) ?? new Map<string, ToolPolicy>()).set(tool, toolPolicy));
    return toolPolicy;
  }

  return {
    policy,
    forTool,
    tagClassifications: classifyTags(policy.tag_classifications),
    testsOrigins: testsOrigins(policy),
    hasSelectors: testsOrigins(policy) || Boolean(policy.resources ?? policy.stores),
    isTrustedHost: compileDomainList(policy.trusted_domains ?? []),
  };
}

/** Whether no app matches a tool, which is always so without a policy. An MCP server's description needs no app. */
export function isUnmatchedTool(tool: string, route: string, policy: CompiledPolicy | null): boolean {
  return policy ? policy.forTool(tool, route).isUnmatched : !MCP_DESCRIPTIONS.includes(tool);
}
