import type { CompiledPolicy, Fingerprint, JsonObject } from "@headgate/policy";
import { promptFingerprints } from "@headgate/policy";
import type { Flow, Labels, Source } from "@headgate/schemas";
import { aim, assessUnder } from "./calls/aim.ts";
import { judgeAim } from "./calls/judging.ts";
import { factOf } from "./lineage/holders.ts";
import { readingsOf, sourceOf } from "./lineage/labels.ts";
import { originsHolder } from "./provenance/recording.ts";
import { NO_ORIGINS, type Origins } from "./provenance/sightings.ts";
import { joinedLabels, NO_LABELS } from "./resources/labels.ts";
import { touchesOfCall, touchesOfOutput } from "./resources/touches.ts";
import { entityKey, type State, TenantState } from "./state/entities.ts";

const SESSION = "simulation";

type Read = {
  readonly tool: string;
  readonly route: string;
  readonly tags: readonly string[];
  readonly arguments?: JsonObject | undefined;
};

export type Scenario = {
  readonly tool: string;
  readonly route: string;
  readonly arguments: JsonObject;
  readonly resource?: string;
  /** Oldest first. */
  readonly reads: readonly Read[];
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
  const facts = scenario.reads.map((read, sequence) => {
    const [tags, labels] = [[...new Set(read.tags)].sort(), resourceLabels(read, active, scenario)];
    return factOf(
      { tool: read.tool, route: read.route, path: "simulate", toolCallId: "" },
      { evidence: "simulated", tags, inputSources: [], awaitedScan: null, labels },
      { active },
      { sequence, atMs: scenario.atMs },
    );
  });
  const readings = readingsOf({ kind: "Lineage", facts, merged: null }, "session", { active, version: 0 });
  const { tool, route, prompt = "", agent = "", fingerprint, atMs } = scenario;
  const use = { tool, route, agent, session: SESSION, path: "simulate", toolCallId: "" } as const;
  const contents = {
    arguments: () => scenario.arguments,
    resource: () => scenario.resource,
    fingerprint: () => fingerprint,
  };
  const aimed = aim(use, assessUnder({ use, assessment: null }, contents, active, 0), active);
  const { fingerprints } = promptFingerprints(prompt, fingerprint);
  const origins: Origins = {
    ...NO_ORIGINS,
    fingerprintSets: [{ pool: "prompt", tool: "", route: "", entryDigest: "", fingerprints }],
  };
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

/** An imagined read has no result, so every entry that tests one counts. No store is looked at. */
function resourceLabels(read: Read, policy: CompiledPolicy, { fingerprint, atMs }: Scenario): Labels {
  const use = { ...read, agent: "", session: SESSION };
  const contents = { arguments: () => read.arguments ?? {}, resource: () => undefined, fingerprint: () => fingerprint };
  const { findings } = assessUnder({ use, assessment: null }, contents, policy, 0);
  const [{ watch }, state] = [policy.place(read.tool, read.route), new TenantState(() => undefined, "", atMs)];
  return findings
    ? joinedLabels([touchesOfCall(watch, findings, state).read, touchesOfOutput(watch, null, state).read])
    : NO_LABELS;
}
