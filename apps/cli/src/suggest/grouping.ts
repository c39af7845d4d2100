/** Sorts tools into apps. Every route and glob is tried by the engine on all the tools seen, before it is used. */

import { compilePolicy, describeTypo, POLICY_LIMITS, type Policy } from "@headgate/policy";
import type { Report } from "@headgate/replay";
import { globOf, serverOf, subjectOf } from "./names.ts";

export type Tool = Pick<Report["by_tool"][number], "tool" | "route" | "calls" | "tags">;

export type Group = {
  readonly name: string;
  readonly by: "routes" | "tools";
  readonly selectors: Set<string>;
  /** The busiest tool comes first. */
  readonly tools: Tool[];
};

export type LeftOut = { readonly tool: Tool; readonly reason: string };

export function groupTools(seen: readonly Tool[], policy: Policy): { groups: Group[]; leftOut: LeftOut[] } {
  const compiled = compilePolicy(policy);
  const unmatched = seen
    .filter(({ tool, route }) => {
      // A tool whose app is guessed from its name already has that app's labels.
      const { isUnmatched, apps } = compiled.forTool(tool, route);
      return isUnmatched && apps.length === 0;
    })
    .sort((a, b) => b.calls - a.calls);
  const groups = new Map<string, Group>();
  const leftOut: LeftOut[] = [];

  function add(tool: Tool, by: Group["by"], name: string, selector: string): void {
    const key = `${by} ${name}`;
    const group = groups.get(key) ?? { name, by, selectors: new Set(), tools: [] };
    if (!group.selectors.has(selector) && group.selectors.size === POLICY_LIMITS.listEntriesMax) {
      leftOut.push({ tool, reason: `an app lists at most ${POLICY_LIMITS.listEntriesMax} tools` });
      return;
    }
    group.selectors.add(selector);
    group.tools.push(tool);
    groups.set(key, group);
  }

  const routeOf = ({ tool, route }: Tool) => (route || serverOf(tool)).toLowerCase();
  const routes = safePatterns("routes", unmatched, seen, policy, (tool) => {
    const route = routeOf(tool);
    const fits = route !== "" && !describeTypo(route, "name") && route.length <= POLICY_LIMITS.routeCharsMax;
    return { owner: route, selectors: fits ? [route] : [] };
  });
  for (const [tool, route] of routes) add(tool, "routes", route, route);

  const rest = unmatched.filter((tool) => !routes.has(tool));
  const subject = ({ tool }: Tool) => subjectOf(tool).subject;
  const globs = safePatterns("tools", rest, seen, policy, (tool) => ({
    owner: subject(tool),
    selectors: [subjectOf(tool.tool).glob, globOf(tool.tool)].filter((glob) => glob !== undefined),
  }));
  for (const tool of rest) {
    const glob = globs.get(tool);
    if (glob !== undefined) add(tool, "tools", subject(tool), glob);
    else if (globOf(tool.tool) === undefined) leftOut.push({ tool, reason: "no glob can hold its name" });
    else leftOut.push({ tool, reason: "no glob matches it without matching another app's tool" });
  }

  const ranked = [...groups.values()].sort((a, b) => callsOf(b.tools) - callsOf(a.tools));
  const room = POLICY_LIMITS.appsMax - Object.keys(policy.apps).length;
  const reason = `a policy has at most ${POLICY_LIMITS.appsMax} apps`;
  for (const tool of ranked.slice(room).flatMap(({ tools }) => tools)) leftOut.push({ tool, reason });
  return { groups: ranked.slice(0, room), leftOut };
}

export function callsOf(tools: readonly Tool[]): number {
  return tools.reduce((sum, { calls }) => sum + calls, 0);
}

/** For each of `tools`, the first of its routes or globs that matches it and matches no tool of another app. */
function safePatterns(
  by: Group["by"],
  tools: readonly Tool[],
  seen: readonly Tool[],
  policy: Policy,
  offerOf: (tool: Tool) => { readonly owner: string; readonly selectors: readonly string[] },
): Map<Tool, string> {
  const offers = new Map(tools.map((tool) => [tool, offerOf(tool)]));
  const selectors = new Set([...offers.values()].flatMap((offer) => offer.selectors));
  const appOf = (selector: string) => ({ tools: [], routes: [], source_tools: [], [by]: [selector] });
  const apps = Object.fromEntries([...selectors].map((selector) => [selector, appOf(selector)]));
  const trial = compilePolicy({ ...policy, apps });

  const ownersMatched = new Map<string, Set<string | undefined>>();
  for (const tool of seen) {
    for (const selector of trial.forTool(tool.tool, tool.route).apps) {
      ownersMatched.set(selector, (ownersMatched.get(selector) ?? new Set()).add(offers.get(tool)?.owner));
    }
  }

  const chosen = new Map<Tool, string>();
  for (const [tool, offer] of offers) {
    const matching = trial.forTool(tool.tool, tool.route).apps;
    const selector = offer.selectors.find((each) => matching.includes(each) && ownersMatched.get(each)?.size === 1);
    if (selector !== undefined) chosen.set(tool, selector);
  }
  return chosen;
}
