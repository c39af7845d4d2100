/**
 * Static analysis of which calls a policy's rules can ever apply to. Every answer errs towards "it may happen", so a
 * warning that a rule can never fire is always right.
 */

import { parseGlob } from "../glob.ts";
import { atLeast, EXPOSURES, type Exposure, highest } from "../levels.ts";
import type { App, Policy, Rule } from "../schema.ts";
import { MCP_PREFIX } from "../tool-name.ts";

/** The literal text at the two ends of a glob. */
interface GlobEnds {
  readonly prefix: string;
  readonly suffix: string;
  readonly isExact: boolean;
}

/** Enough for any policy that a person writes. Past it, globs are taken to overlap, which only loses warnings. */
const COMPARISONS_MAX = 2_000_000;

function endsOf(source: string): GlobEnds {
  const { runs } = parseGlob(source);
  return { prefix: runs[0] ?? "", suffix: runs.at(-1) ?? "", isExact: runs.length === 1 };
}

function mayStartWith({ prefix, isExact }: GlobEnds, start: string): boolean {
  return prefix.startsWith(start) || (!isExact && start.startsWith(prefix));
}

function mayShareName(a: GlobEnds, b: GlobEnds): boolean {
  if (!a.suffix.endsWith(b.suffix) && !b.suffix.endsWith(a.suffix)) return false;
  // One glob may see the whole of `mcp__server__tool` while the other sees the tool alone.
  if (mayStartWith(a, MCP_PREFIX) || mayStartWith(b, MCP_PREFIX)) return true;
  return mayStartWith(a, b.prefix) && mayStartWith(b, a.prefix);
}

/** Answers whether some call could meet a combination of apps, tools and exposures. */
export class Reachability {
  readonly #policy: Policy;
  readonly #apps: ReadonlyMap<string, App>;
  readonly #ends = new Map<readonly string[], GlobEnds[]>();
  #comparisonsLeft = COMPARISONS_MAX;

  constructor(policy: Policy) {
    this.#policy = policy;
    this.#apps = new Map(Object.entries(policy.apps));
  }

  appsNamed(names: readonly string[]): App[] {
    return names.flatMap((name) => this.#apps.get(name) ?? []);
  }

  /** Whether an app may include a tool that matches these globs. An app with a route may include any tool. */
  mayHoldTool(app: App, globs: readonly string[]): boolean {
    return app.routes.length > 0 || this.#mayOverlap(app.tools, globs);
  }

  /** Whether a call to this destination may have an argument that `references` names. */
  mayTakeReference({ apps, tools }: Rule["destination"]): boolean {
    const takers = (this.#policy.references ?? []).filter(({ takes }) => takes.length > 0);
    return takers.some(
      ({ tools: globs }) =>
        globs.length === 0 ||
        ((tools.length === 0 || this.#mayOverlap(tools, globs)) &&
          (apps.length === 0 || this.appsNamed(apps).some((app) => this.mayHoldTool(app, globs)))),
    );
  }

  /** The apps that a call to one of these apps may also belong to, themselves included. */
  withOverlapping(apps: readonly App[]): App[] {
    return [...this.#apps.values()].filter((other) => apps.some((app) => this.#mayShareCall(app, other)));
  }

  /** The exposure below which no call to this destination falls. */
  floorOf({ apps }: Rule["destination"]): Exposure {
    const baselines = this.appsNamed(apps).map((app) => app.exposure ?? "internal");
    const lowest = EXPOSURES.find((exposure) => baselines.includes(exposure));
    return highest(EXPOSURES, [this.#policy.default_exposure, lowest]) ?? "internal";
  }

  mayHaveExposure(destination: Rule["destination"], exposure: Exposure): boolean {
    const floor = this.floorOf(destination);
    if (atLeast(EXPOSURES, floor, exposure)) return floor === exposure;
    const apps = this.appsNamed(destination.apps);
    const { tools } = destination;
    const reachesApp = (other: App) =>
      (apps.length === 0 || apps.some((app) => this.#mayShareCall(app, other))) &&
      (tools.length === 0 || this.mayHoldTool(other, tools));
    const reachesTools = (globs: readonly string[]) =>
      globs.length > 0 &&
      (apps.length === 0 || apps.some((app) => this.mayHoldTool(app, globs))) &&
      (tools.length === 0 || this.#mayOverlap(tools, globs));
    return (
      (apps.length === 0 && this.#policy.unmatched_tools?.exposure === exposure) ||
      [...this.#apps.values()].some((app) => app.exposure === exposure && reachesApp(app)) ||
      this.#policy.exposure_rules.some(
        (rule) =>
          rule.exposure === exposure && (reachesTools(rule.tools) || this.appsNamed(rule.apps).some(reachesApp)),
      )
    );
  }

  #mayShareCall(a: App, b: App): boolean {
    return a === b || b.routes.length > 0 || this.mayHoldTool(a, b.tools);
  }

  #mayOverlap(left: readonly string[], right: readonly string[]): boolean {
    this.#comparisonsLeft -= left.length * right.length;
    if (this.#comparisonsLeft < 0) return true;
    const others = this.#endsOf(right);
    return this.#endsOf(left).some((one) => others.some((other) => mayShareName(one, other)));
  }

  #endsOf(globs: readonly string[]): GlobEnds[] {
    const ends = this.#ends.get(globs) ?? globs.map(endsOf);
    this.#ends.set(globs, ends);
    return ends;
  }
}
