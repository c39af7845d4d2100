import type { Flow, Source } from "@headgate/schemas";
import { judgeFlow } from "./calls/flow.ts";
import { factOf } from "./lineage/holders.ts";
import { readingsOf, sourceOf } from "./lineage/labels.ts";
import type { CompiledPolicy, JsonObject } from "./policy/index.ts";

export type Scenario = {
  readonly tool: string;
  readonly route: string;
  readonly arguments: JsonObject;
  readonly resource?: string;
  /** Oldest first. */
  readonly reads: readonly { readonly tool: string; readonly route: string; readonly tags: readonly string[] }[];
  readonly atMs: number;
};

export type Simulation = {
  readonly ruleIds: readonly string[];
  readonly recorded: readonly Source[];
  readonly flow: Flow;
};

/** Judges a call after some imagined reads, as enforcement would, whether or not the policy is enabled. */
export function simulate(active: CompiledPolicy, scenario: Scenario): Simulation {
  const facts = scenario.reads.map(({ tool, route, tags }, sequence) =>
    factOf(
      { tool, route, path: "simulate", toolCallId: "" },
      { evidence: "simulated", tags: [...new Set(tags)].sort(), inputSources: [], awaitedScan: null },
      { active },
      { sequence, atMs: scenario.atMs },
    ),
  );
  const readings = readingsOf({ kind: "Lineage", facts, merged: null }, "session", { active, version: 0 });
  const placement = active.place(scenario.tool, scenario.route);
  const exposure = placement.exposureOf(() => scenario.arguments, scenario.resource);
  const destination = { tool: scenario.tool, apps: placement.apps, exposure };
  const rules = placement.rulesFor(exposure);
  return {
    ruleIds: rules.map(({ id }) => id),
    recorded: readings.map((reading) => sourceOf(reading, reading.label)),
    flow: judgeFlow(active.policy, destination, rules, readings.toReversed()),
  };
}
