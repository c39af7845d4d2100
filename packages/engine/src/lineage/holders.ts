import { indexBy } from "@headgate/policy";
import type { Fact, Labels, ToolUse } from "@headgate/schemas";
import { stateLimits } from "../limits.ts";
import { callKeyOf, callKeysOfOutput } from "../resources/masking.ts";
import type { Draft } from "../state/draft.ts";
import type { TenantState } from "../state/entities.ts";
import type { PolicyInForce } from "../state/in-force.ts";
import { awaitedCallIn, EMPTY_LINEAGE, factsKeptBeside, isLabelled, isSameList } from "./facts.ts";
import { principalHolder, sessionHolder } from "./holder-ids.ts";
import { classSet, highest, mergeFact, type Reading, readingsOf, union, withTags } from "./labels.ts";
import { noteAllowedCall } from "./reporting.ts";

/** The ids of the lineages that remember a tool use. */
export type Holders = { readonly session: string | null; readonly principal: string | null };

/** What a use of a tool adds to its tool and route. */
export type Observation = Pick<Fact, "evidence" | "tags" | "inputSources" | "awaitedScan"> & {
  /** Of the resources and items that it read. */
  readonly labels?: Labels | undefined;
  /** For a call: what is left of `labels` once its output has been masked. */
  readonly labelsIfMasked?: Labels | null | undefined;
  /** For an output: whether it was masked so that its call's fact can do without those labels. */
  readonly isMasked?: boolean;
};

export function holdersOf({ session, agent, user }: ToolUse, { saved }: PolicyInForce): Holders {
  const scope = saved?.principal_scope ?? "agent_user";
  const hasPrincipal = scope === "agent" || (scope === "agent_user" && user !== null);
  return {
    session: session === null ? null : sessionHolder(session),
    principal: hasPrincipal ? principalHolder(agent, scope === "agent" ? null : user) : null,
  };
}

/** What the session and its principal hold, newest first. Where both hold a read, the session's copy is the one. */
export function heldBy(
  state: TenantState,
  { session, principal }: Holders,
  policy: PolicyInForce,
  counts?: (fact: Fact) => boolean,
): Reading[] {
  const heldIn = (holder: string, scope: Reading["scope"]): Reading[] => {
    const readings = readingsOf(state.read("Lineage", holder), scope, policy);
    return counts ? readings.filter(({ fact }) => counts(fact)) : readings;
  };
  const own = session === null ? [] : heldIn(session, "session");
  if (principal === null) return own.reverse();
  const held = own.concat(beyond(own, heldIn(principal, "principal")));
  return isInOrder(held) ? held.reverse() : held.sort((a, b) => b.fact.sequence - a.fact.sequence);
}

/** Up to this many, a search costs less than an index. */
const SEARCHED_READINGS_MAX = 16;

/** The principal's readings that are not also the session's. */
function beyond(own: readonly Reading[], carried: readonly Reading[]): Reading[] {
  const byTool = own.length > SEARCHED_READINGS_MAX ? indexBy(own, ({ fact }) => [fact.tool]) : null;
  return carried.filter((reading) => {
    const { evidence, tool } = reading.fact;
    return evidence === "merged" || !(byTool ? byTool.get(tool) : own)?.some((each) => isSameRead(each, reading));
  });
}

/** Strictly, since reversing would swap ties, and the sort does not. */
function isInOrder(readings: readonly Reading[]): boolean {
  return readings.every(({ fact }, index) => index === 0 || (readings[index - 1]?.fact.sequence ?? 0) < fact.sequence);
}

function isSameRead(first: Reading, second: Reading): boolean {
  return (
    first.classes === second.classes &&
    first.isUntrusted === second.isUntrusted &&
    first.fact.tool === second.fact.tool &&
    first.fact.route === second.fact.route &&
    isSameList(first.fact.tags, second.fact.tags) &&
    isSameList(first.apps, second.apps)
  );
}

const NONE: readonly string[] = [];

function shared(names: readonly string[]): readonly string[] {
  return names.length === 0 ? NONE : names;
}

export function factOf(
  use: Pick<ToolUse, "tool" | "route" | "path" | "toolCallId">,
  { evidence, tags: found, inputSources, awaitedScan, labels }: Observation,
  { active }: Pick<PolicyInForce, "active">,
  { sequence, atMs }: Pick<Fact, "sequence" | "atMs">,
  principal: string | null = null,
  callers: readonly string[] = NONE,
): Fact {
  const { path, toolCallId } = use;
  const placement = active?.place(use.tool, use.route);
  // The same text, in the one copy that all sessions share. A fact's own copies would be cold whenever it is next read.
  const { tool, route } = placement ?? use;
  const ownClass = placement?.classification ?? null;
  const classification = labels ? highest(classSet([ownClass, labels.classification])) : ownClass;
  const tags = withTags(withTags(shared(found), placement?.tags), labels?.tags);
  const isUntrusted = placement?.isUntrusted === true || labels?.isUntrusted === true;
  const ownApps = placement && isLabelled({ classification, tags, isUntrusted }) ? placement.apps : NONE;
  const apps = labels ? union(ownApps, labels.apps) : ownApps;
  return {
    tool,
    route,
    apps,
    classification,
    tags,
    isUntrusted,
    awaitedScan,
    evidence,
    path,
    toolCallId,
    inputSources: shared(inputSources),
    // Only a finding can be dismissed, and only a dismissal asks where else its fact went.
    principal: tags.length > 0 ? principal : null,
    count: 1,
    firstSequence: sequence,
    sequence,
    atMs,
    callers,
    lacksFingerprints: active?.asksOrigins ? null : true,
    awaitedMasking: null,
  };
}

export function remember(
  draft: Draft,
  use: ToolUse,
  observation: Observation,
  policy: PolicyInForce,
  landedScan: string | null = null,
): void {
  const { session, principal } = holdersOf(use, policy);
  const isCall = observation.evidence === "authorized";
  const fact = factOf(use, observation, policy, draft, principal, isCall ? [use.agent] : NONE);
  const read = awaitingMasking(fact, use, observation, policy);
  const answered = observation.isMasked ? callKeysOfOutput(use) : NONE;
  if (isCall) noteAllowedCall(use.agent, draft);
  const addTo = (holder: string, expiresAtMs: number): void => {
    const lineage = draft.read("Lineage", holder) ?? EMPTY_LINEAGE;
    const change = { landedScan, fact: read, maskedCall: awaitedCallIn(lineage, answered) };
    const kept = lineage.facts.length < stateLimits.factsMax ? [] : factsKeptBeside(lineage, change);
    const merged = kept[0] && kept.length >= stateLimits.factsMax ? mergeFact(lineage.merged, kept[0], policy) : null;
    draft.change("Lineage", holder, { kind: "LineageChanged", ...change, merged }, expiresAtMs);
  };
  if (session !== null) addTo(session, sessionEndMs(draft, policy));
  if (use.keySession !== null) addTo(sessionHolder(use.keySession), sessionEndMs(draft, policy));
  if (principal !== null) {
    // If every call renewed it, a busy agent would carry one confidential read for ever.
    const renews = isLabelled(fact) || !draft.read("Lineage", principal);
    addTo(
      principal,
      draft.atMs + (renews ? (policy.saved?.principal_window_seconds ?? stateLimits.defaultLifetimeSeconds) * 1000 : 0),
    );
  }
}

/** A call's fact has all its labels until the masked output is recorded, and notes which of them will then be left. */
function awaitingMasking(fact: Fact, use: ToolUse, observation: Observation, policy: PolicyInForce): Fact {
  if (!observation.labelsIfMasked) return fact;
  const { classification, tags } = factOf(use, { ...observation, labels: observation.labelsIfMasked }, policy, fact);
  return { ...fact, awaitedMasking: { calls: [callKeyOf(use)], classification, tags } };
}

/** A refused call reads nothing, but shows that the model is still at work, with all that it read before. */
export function renew(draft: Draft, { session, keySession }: ToolUse, policy: PolicyInForce): void {
  const renewal = { kind: "LineageChanged", landedScan: null, merged: null, fact: null, maskedCall: null } as const;
  for (const each of [session, keySession]) {
    if (each === null || !draft.read("Lineage", sessionHolder(each))) continue;
    draft.change("Lineage", sessionHolder(each), renewal, sessionEndMs(draft, policy));
  }
}

export function sessionEndMs({ atMs }: Draft, { saved }: PolicyInForce): number {
  return atMs + (saved?.session_ttl_seconds ?? stateLimits.defaultSessionSeconds) * 1000;
}

/** When a session's fingerprints and references end. They go before its labels only if the policy sets no lifetime. */
export function detailsEndMs({ atMs }: Draft, { saved }: PolicyInForce): number {
  return atMs + (saved?.session_ttl_seconds ?? stateLimits.defaultDetailsSeconds) * 1000;
}
