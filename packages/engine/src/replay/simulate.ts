/** Judges an imagined call after some imagined reads, with the same rules' code that judges real calls. */

import {
  assessUnder,
  type CompiledPolicy,
  type Fingerprint,
  type JsonObject,
  NO_POLICY,
  promptFingerprints,
} from "@headgate/policy";
import type { Flow, Labels, Source, ToolUse } from "@headgate/schemas";
import { evaluateRules, matchRules } from "../calls/judge.ts";
import { toFlow } from "../calls/verdict.ts";
import { joinAll, tagged } from "../labels.ts";
import { createFact } from "../lineage/facts.ts";
import { labelFacts, toSource } from "../lineage/labelled-facts.ts";
import { NO_ORIGINS, promptSet } from "../provenance/origins.ts";
import { originsId } from "../provenance/recording.ts";
import { accessOfCall, accessOfOutput } from "../resources/access.ts";
import { entityKey, TenantState } from "../state/entities.ts";

const SESSION = "simulation";

type Read = {
  readonly tool: string;
  readonly route: string;
  readonly tags: readonly string[];
  readonly arguments?: JsonObject | undefined;
};

/** An imagined call, and what its session did before it. */
export type Scenario = {
  readonly tool: string;
  readonly route: string;
  readonly arguments: JsonObject;
  readonly resource?: string;
  /** The session's reads, oldest first. */
  readonly reads: readonly Read[];
  /** What the user asked for, if anything. */
  readonly prompt?: string | undefined;
  readonly agent?: string | undefined;
  /** Any fingerprint function will do, since nothing is kept. */
  readonly fingerprint: Fingerprint;
  readonly atMs: number;
};

/** The rules that concern the call, the labelled facts that the reads left, and what the rules make of the call. */
export type Simulation = {
  readonly ruleIds: readonly string[];
  readonly recorded: readonly Source[];
  readonly flow: Flow;
};

/** Plays a scenario under a policy, whether or not that is enabled. It has no registry, approvals or stored items. */
export function simulate(policy: CompiledPolicy, scenario: Scenario): Simulation {
  const { prompt = "", agent = "", fingerprint, atMs } = scenario;
  const origins = { ...NO_ORIGINS, fingerprintSets: [promptSet(promptFingerprints(prompt, fingerprint).fingerprints)] };
  const entities = new Map([
    [entityKey("", "Origins", originsId(SESSION)), { version: 0, expiresAtMs: null, state: origins }],
  ]);
  const state = new TenantState((key) => entities.get(key), "", atMs);
  const assess = (use: ToolUse, args: JsonObject, resource?: string) => {
    const contents = { arguments: () => args, resource: () => resource, fingerprint: () => fingerprint };
    return assessUnder({ use, assessment: null }, contents, policy, 0);
  };

  const reads = scenario.reads.map((read, sequence) => {
    const use = toolUseOf(read, "");
    const { findings } = assess(use, read.arguments ?? {});
    const { selectors } = policy.forTool(read.tool, read.route);
    const labels: Labels[] = [tagged([...new Set(read.tags)].sort())];
    // An imagined read has no result, so every entry that tests one counts.
    if (findings)
      labels.push(accessOfCall(selectors, findings, state).read, accessOfOutput(selectors, null, state).read);
    return createFact(use, { evidence: "simulated", labels: joinAll(labels) }, policy, { sequence, atMs });
  });
  const facts = labelFacts({ kind: "Lineage", facts: reads, merged: null }, "session", {
    ...NO_POLICY,
    active: policy,
  });

  const use = toolUseOf(scenario, agent);
  const matched = matchRules(use, assess(use, scenario.arguments, scenario.resource), policy);
  return {
    ruleIds: matched.rules.map(({ id }) => id),
    recorded: facts.map((fact) => toSource(fact, fact.labels.classification)),
    flow: toFlow(evaluateRules(use, matched, facts.toReversed(), policy, state)),
  };
}

function toolUseOf({ tool, route }: Read | Scenario, agent: string): ToolUse {
  const unknown = { keySession: null, user: null, instance: null, toolCallId: "", argumentsDigest: null };
  return { tool, route, agent, session: SESSION, path: "simulate", ...unknown };
}
