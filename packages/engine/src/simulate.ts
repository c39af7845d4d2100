import type { Flow, Source } from "@headgate/schemas";
import { aim, assessUnder } from "./calls/aim.ts";
import { judgeAim } from "./calls/judging.ts";
import { factOf } from "./lineage/holders.ts";
import { readingsOf, sourceOf } from "./lineage/labels.ts";
import type { CompiledPolicy, JsonObject } from "./policy/index.ts";
import { promptPrints } from "./provenance/prints.ts";
import { originsHolder } from "./provenance/recording.ts";
import { NO_ORIGINS, type Origins } from "./provenance/sightings.ts";
import type { Fingerprint } from "./provenance/terms.ts";
import { entityKey, type State, TenantState } from "./state/entities.ts";

const SESSION = "simulation";

export type Scenario = {
  readonly tool: string;
  readonly route: string;
  readonly arguments: JsonObject;
  readonly resource?: string;
  /** Oldest first. */
  readonly reads: readonly { readonly tool: string; readonly route: string; readonly tags: readonly string[] }[];
  /** What the user asked for, if anything. */
  readonly prompt?: string | undefined;
  readonly agent?: string | undefined;
  /** Any will do, as nothing is kept. */
  readonly fingerprint: Fingerprint;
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
  const { tool, route, prompt = "", agent = "", fingerprint, atMs } = scenario;
  const use = { tool, route, agent, session: SESSION, path: "simulate", toolCallId: "" } as const;
  const contents = {
    arguments: () => scenario.arguments,
    resource: () => scenario.resource,
    fingerprint: () => fingerprint,
  };
  const aimed = aim(use, assessUnder({ use, assessment: null }, contents, active, 0), active);
  const { prints } = promptPrints(prompt, fingerprint);
  const origins: Origins = { ...NO_ORIGINS, sightings: [{ pool: "prompt", tool: "", route: "", ask: "", prints }] };
  const state: State = (key) =>
    key === entityKey("", "Origins", originsHolder(SESSION))
      ? { version: 0, expiresAtMs: null, state: origins }
      : undefined;
  return {
    ruleIds: aimed.rules.map(({ id }) => id),
    recorded: readings.map((reading) => sourceOf(reading, reading.label)),
    flow: judgeAim(use, aimed, readings.toReversed(), active, new TenantState(state, "", atMs)),
  };
}
