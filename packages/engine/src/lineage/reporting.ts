/** Finds the agents that never report an output, under a policy whose rules cannot work without outputs. */

import { allConditionsOf, CLASSIFICATIONS, type CompiledPolicy, type Rule, STORE_USES } from "@headgate/policy";
import type { Agent } from "@headgate/schemas";
import type { Draft } from "../state/draft.ts";

/** The parts of a policy that depend on outputs. */
export const OUTPUT_USES = ["tags", "tag_classifications", "trusted_fields", "origins", "resources", "stores"] as const;
export type OutputUse = (typeof OUTPUT_USES)[number];

/** Marks an agent as not yet reporting outputs. This changes it at its first allowed call only. */
export function noteAllowedCall(id: string, draft: Draft): void {
  const agent = draft.read("Agent", id);
  if (agent?.outputs === null) draft.put(id, { ...agent, outputs: "missing" });
}

/** Marks an agent as one that reports outputs. */
export function noteOutput(id: string, draft: Draft): void {
  const agent = draft.read("Agent", id);
  if (agent && agent.outputs !== "reported") draft.put(id, { ...agent, outputs: "reported" });
}

/** Whether an active agent has been allowed a call, and has never reported an output. */
export function reportsNoOutputs({ outputs, profile }: Agent): boolean {
  return outputs === "missing" && profile.status === "active";
}

/** The parts of this policy that need outputs in order to work. */
export function outputUsesOf({ policy, tagClassifications }: CompiledPolicy): OutputUse[] {
  const rules = policy.rules.filter(({ enabled }) => enabled);
  const origins = rules.flatMap(allConditionsOf).flatMap(({ from, not_from }) => from ?? not_from ?? []);
  const canBeMetByTag = ({ source: { classifications, min_classification: least } }: Rule): boolean =>
    [...tagClassifications.values()].some(
      (raised) =>
        classifications.includes(raised) ||
        (least && CLASSIFICATIONS.indexOf(raised) >= CLASSIFICATIONS.indexOf(least)),
    );
  const storeEntries = Object.values(policy.stores ?? {}).flatMap((store) => STORE_USES.flatMap((use) => store[use]));
  const isUsed: Record<OutputUse, boolean> = {
    tags: rules.some(({ source }) => source.tags.length > 0),
    tag_classifications: rules.some(canBeMetByTag),
    trusted_fields: origins.includes("trusted") && Boolean(policy.trusted_fields?.length),
    origins: origins.includes("untrusted") || origins.includes("nowhere"),
    resources: (policy.resources ?? []).flatMap(allConditionsOf).some(({ result }) => result !== undefined),
    stores: storeEntries.some(({ result }) => result !== undefined),
  };
  return OUTPUT_USES.filter((use) => isUsed[use]);
}
