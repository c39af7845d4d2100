/**
 * Works out which tool a call's name stands for, and which apps it belongs to. Agents and gateways put a server's name
 * before a tool's in many ways, so part of the answer can be a guess. A guess may add labels, exposure and rules. It
 * never lifts anything, as whoever names a tool could then pass it off as a harmless one.
 */
import { GlobIndex } from "./glob-index.ts";
import { indexBy } from "./multimap.ts";
import type { App, Policy } from "./schema.ts";
import { parseToolName, type Split, serverKey, splitsOf, type ToolName, withSplits } from "./tool-name.ts";

/** A tool's name and the apps that it belongs to, in policy order. */
export type ToolApps = { readonly name: ToolName; readonly apps: readonly string[] };

/** A tool's name and apps, including guesses. `certain` leaves the guesses out, for exceptions and trusted fields. */
export type Identity = ToolApps & { readonly certain: ToolApps };

type Entry = { readonly position: number; readonly name: string; readonly app: App };

export function indexIdentities(policy: Policy): (tool: string, route: string) => Identity {
  const entries = Object.entries(policy.apps).map(([name, app], position): Entry => ({ position, name, app }));
  const byTool = new GlobIndex(entries, ({ app }) => app.tools);
  const byRoute = indexBy(entries, ({ app }) => app.routes.map((route) => route.toLowerCase()));
  const byServer = indexBy(entries, ({ app }) => (app.servers ?? []).map(serverKey).filter(Boolean));
  const appsNaming = (split: Split) => byTool.match(withSplits({ spellings: [] }, [split]));

  function appsOf(name: ToolName, routes: readonly string[]): ToolApps {
    const found = new Set([...byTool.match(name), ...routes.flatMap((route) => byRoute.get(route) ?? [])]);
    return { name, apps: [...found].sort((a, b) => a.position - b.position).map((entry) => entry.name) };
  }

  /** Returns the split, if there is one, whose server is among the `servers` of an app that names its tool. */
  function declaredSplit(splits: readonly Split[]): Split[] {
    for (const { server, tool } of splits) {
      const split: Split = { server, tool, evidence: "clear" };
      if (byServer.get(serverKey(server))?.some((entry) => appsNaming(split).has(entry))) return [split];
    }
    return [];
  }

  /** Returns the splits worth guessing. A name that an app already matches is split only at two underscores. */
  function guessedSplits(splits: readonly Split[], certain: ToolName): Split[] {
    const likely = splits.filter(({ evidence }) => evidence !== "unlikely");
    if (byTool.match(certain).size > 0) return likely.filter(({ evidence }) => evidence === "explicit");
    // Once an app knows the tool, its shorter endings are only parts of its name.
    const named = likely.findIndex((split) => appsNaming(split).size > 0);
    return likely.filter(({ evidence }, position) => named < 0 || position <= named || evidence === "explicit");
  }

  return (tool, route) => {
    const splits = splitsOf(tool);
    const name = withSplits(parseToolName(tool), declaredSplit(splits));
    const routes = [route.toLowerCase(), name.server ?? ""];
    const guesses = guessedSplits(splits, name);
    const guessedRoutes = guesses.filter(({ evidence }) => evidence === "explicit").map(({ server }) => server);
    return { ...appsOf(withSplits(name, guesses), [...routes, ...guessedRoutes]), certain: appsOf(name, routes) };
  };
}
