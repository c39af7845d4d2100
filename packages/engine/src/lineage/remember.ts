/** Adds a read to the lineage of its session and its principal. */

import { hash } from "node:crypto";
import type { PolicyInForce } from "@headgate/policy";
import type { Fact, ToolUse } from "@headgate/schemas";
import { isLabelled } from "../labels.ts";
import { stateLimits } from "../limits.ts";
import type { Draft } from "../state/draft.ts";
import {
  awaitedCallIn,
  createFact,
  EMPTY_LINEAGE,
  factsKeptBeside,
  hasOutputNotMarkedUntrusted,
  type Observation,
} from "./facts.ts";
import { mergeFact } from "./labelled-facts.ts";
import { ownersOf, sessionEndMs, sessionOwner } from "./owners.ts";
import { noteAllowedCall } from "./reporting.ts";

/** Remembers a call or an output as a fact. `landedScan` names a late scan whose placeholder this fact replaces. */
export function remember(
  draft: Draft,
  use: ToolUse,
  observation: Observation,
  policy: PolicyInForce,
  landedScan: string | null = null,
): void {
  const { session, principal } = ownersOf(use, policy);
  const isCall = observation.evidence === "authorized";
  const created = createFact(use, observation, policy.active, draft, principal, isCall ? use.agent : null);
  const marked = followsUnkeptText(use, session, draft, policy) ? { ...created, lacksFingerprints: true } : created;
  const fact = withAwaitedMasking(marked, use, observation, policy);
  const answered = observation.isMasked ? callKeysOfOutput(use) : [];
  if (isCall) noteAllowedCall(use.agent, draft);
  const addTo = (owner: string, expiresAtMs: number): void => {
    const lineage = draft.read("Lineage", owner) ?? EMPTY_LINEAGE;
    const change = { landedScan, fact, maskedCall: awaitedCallIn(lineage, answered) };
    const kept = lineage.facts.length < stateLimits.factsMax ? [] : factsKeptBeside(lineage, change);
    const merged = kept[0] && kept.length >= stateLimits.factsMax ? mergeFact(lineage.merged, kept[0], policy) : null;
    draft.change("Lineage", owner, { kind: "LineageChanged", ...change, merged }, expiresAtMs);
  };
  if (session !== null) addTo(session, sessionEndMs(draft, policy));
  if (use.keySession !== null) addTo(sessionOwner(use.keySession), sessionEndMs(draft, policy));
  if (principal !== null) {
    // If every call renewed the principal, a busy agent would carry one confidential read for ever.
    const renews = isLabelled(fact) || !draft.read("Lineage", principal);
    const windowSeconds = policy.saved?.principal_window_seconds ?? stateLimits.defaultLifetimeSeconds;
    addTo(principal, draft.atMs + (renews ? windowSeconds * 1000 : 0));
  }
}

/** Renews the session of a refused call. It read nothing, but the model is still at work with all it read before. */
export function renewSession(draft: Draft, { session, keySession }: ToolUse, policy: PolicyInForce): void {
  const renewal = { kind: "LineageChanged", landedScan: null, merged: null, fact: null, maskedCall: null } as const;
  for (const each of [session, keySession]) {
    const owner = each === null ? null : sessionOwner(each);
    if (owner && draft.read("Lineage", owner)) draft.change("Lineage", owner, renewal, sessionEndMs(draft, policy));
  }
}

/**
 * Whether the session read this tool's output before a policy marked the tool untrusted. That text has no fingerprints,
 * and the new fact must say so, because it may replace the old one.
 */
function followsUnkeptText(
  { tool, route }: ToolUse,
  session: string | null,
  draft: Draft,
  { active }: PolicyInForce,
): boolean {
  if (session === null || !active?.testsOrigins || !active.forTool(tool, route).isUntrusted) return false;
  const facts = draft.read("Lineage", session)?.facts ?? [];
  return facts.some((old) => old.tool === tool && old.route === route && hasOutputNotMarkedUntrusted(old));
}

/** A call's fact has all its labels until the masked output is recorded, and notes which of them will then be left. */
function withAwaitedMasking(fact: Fact, use: ToolUse, observation: Observation, { active }: PolicyInForce): Fact {
  if (!observation.labelsIfMasked) return fact;
  const { classification, tags } = createFact(
    use,
    { ...observation, labels: observation.labelsIfMasked },
    active,
    fact,
  );
  return { ...fact, awaitedMasking: { calls: [callKeyOf(use)], classification, tags } };
}

/**
 * The key that ties an output to its call. It is made from the call's id or, for a call with none, its arguments. It
 * includes the agent, so that one agent's output cannot lift the label of another's call.
 */
function callKeyOf({ session, agent, tool, toolCallId, argumentsDigest }: ToolUse): string {
  const parts = JSON.stringify([session, agent, tool, toolCallId || argumentsDigest]);
  return hash("sha256", parts, "base64url").slice(0, 16);
}

/** The keys that an output's call may have. There are two, because a front makes up an id for an output with none. */
export function callKeysOfOutput(use: ToolUse): string[] {
  return [callKeyOf(use), callKeyOf({ ...use, toolCallId: "" })];
}
