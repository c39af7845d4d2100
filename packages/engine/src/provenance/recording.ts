/**
 * Records what a session's values can be traced to, in two entities. One has the fingerprint sets, which can be 300 KB
 * and by default expire after a day. The other has only what the session wrote, and lasts as long as the session does.
 * Without it a resumed session could vouch for its own words, and nobody would know that the sets had expired.
 */

import { hasFingerprint, MCP_DESCRIPTIONS, type PolicyInForce, type ToolPolicy } from "@headgate/policy";
import {
  type BodyOf,
  ENTRY_POINTS,
  type FingerprintSet,
  type Outcome,
  type OutputFindings,
  type ToolUse,
} from "@headgate/schemas";
import { stateLimits } from "../limits.ts";
import { callersAnsweredBy, detailsEndMs, sessionEndMs, sessionOfMandate, sessionOwner } from "../lineage/owners.ts";
import type { Draft } from "../state/draft.ts";
import type { TenantState } from "../state/entities.ts";
import { evolveOrigins, NO_ORIGINS, type Origins, type OriginsChange, promptSet } from "./origins.ts";

/** Each renewal adds this share to a lifetime, so that most calls need not rewrite either entity. */
const SLACK = 1 / 8;

const MANDATE_PREFIX = sessionOfMandate("");
const RESUMED: Origins = { ...NO_ORIGINS, isPartial: true, isResumed: true };

/** The id of the entity that has a session's fingerprint sets. */
export function originsId(session: string): string {
  return `origins/${session}`;
}

/** The id of the entity that has the fingerprints of what a session wrote. */
export function writtenId(session: string): string {
  return `written/${session}`;
}

/** A session's fingerprint sets. If they have expired, the result says that some are missing. */
export function sessionOrigins(session: string, state: TenantState): Origins | undefined {
  return state.read("Origins", originsId(session)) ?? (state.read("Origins", writtenId(session)) && RESUMED);
}

/** What a session wrote. Engine version 1 kept that in the same entity as the fingerprint sets. */
function writtenBy(session: string, state: TenantState): Origins["written"] {
  const stored = state.read("Origins", writtenId(session)) ?? state.read("Origins", originsId(session));
  return (stored ?? NO_ORIGINS).written;
}

/** A mandate's session lasts as long as the mandate, whatever the policy says, and no mandate outlasts the default. */
function writtenEndMs(session: string, draft: Draft, policy: PolicyInForce): number {
  return session.startsWith(MANDATE_PREFIX)
    ? draft.atMs + stateLimits.defaultSessionSeconds * 1000
    : sessionEndMs(draft, policy);
}

type Addition = Partial<Pick<OriginsChange, "added" | "written" | "isPartial">>;

/** Adds to a session's entities, and renews them if that is due. With nothing to add, it creates none. */
function record(
  draft: Draft,
  session: string,
  { added = [], written = null, isPartial = false }: Addition,
  policy: PolicyInForce,
): void {
  const [setsId, writesId] = [originsId(session), writtenId(session)];
  const [sets, writes] = [draft.read("Origins", setsId), draft.read("Origins", writesId)];
  const hasAdditions = added.length > 0 || written !== null || isPartial;
  if (!hasAdditions && !sets && !writes) return;
  const changeUntil = (endMs: number, fields: Addition): OriginsChange => {
    const untilMs = endMs + Math.floor((endMs - draft.atMs) * SLACK);
    return { kind: "OriginsChanged", added: [], written: null, isPartial: false, untilMs, ...fields };
  };

  const writesEndMs = writtenEndMs(session, draft, policy);
  const changesWrites = !writes || written !== null || writes.untilMs < writesEndMs;
  if (changesWrites) {
    const change = changeUntil(writesEndMs, { written });
    const inherited = { ...NO_ORIGINS, written: writtenBy(session, draft) };
    if (writes) draft.change("Origins", writesId, change, change.untilMs);
    else draft.put(writesId, evolveOrigins(inherited, change), change.untilMs);
  }

  // The sets are renewed whenever the other entity is, so with equal lifetimes they never expire first.
  const setsEndMs = detailsEndMs(draft, policy);
  if (!hasAdditions && !changesWrites && sets && sets.untilMs >= setsEndMs) return;
  const change = changeUntil(setsEndMs, { added, isPartial });
  if (writes && !sets) draft.put(setsId, evolveOrigins(RESUMED, change), change.untilMs);
  else draft.change("Origins", setsId, change, change.untilMs);
}

export function renewOrigins(draft: Draft, { session }: ToolUse, policy: PolicyInForce): void {
  if (session !== null && policy.active?.testsOrigins) record(draft, session, {}, policy);
}

/** Records a prompt's fingerprints. They are kept under any policy, so that a first policy reaches open sessions. */
export function recordPrompt(
  { agent, session, fingerprints }: Omit<BodyOf<"PromptGiven">, "kind">,
  draft: Draft,
  policy: PolicyInForce,
): Outcome {
  record(draft, session, { added: [promptSet(fingerprints)] }, policy);
  return { kind: "PromptRecorded", agent, session };
}

/** Records the fingerprints of an output's trusted fields and untrusted text, and of what its call wrote. */
export function recordOutputOrigins(
  {
    use,
    findings,
    scan,
    isUntrusted,
  }: { use: ToolUse; findings: OutputFindings | null; scan: string; isUntrusted: boolean },
  { selectors }: ToolPolicy,
  draft: Draft,
  policy: PolicyInForce,
): void {
  const { session, tool, route } = use;
  if (session === null || !policy.active?.testsOrigins) return;
  const before = writtenBy(session, draft);
  const isNew = (fingerprint: number) => !hasFingerprint(before.fingerprints, fingerprint);
  // The gateway records a server's descriptions of its tools. They answer no call, and no field of them is trusted.
  const isDescription = ENTRY_POINTS[use.path].relaysOutput && MCP_DESCRIPTIONS.includes(tool);
  const wasAllowed = isDescription || callersAnsweredBy(use, draft).length > 0;
  // A session could read back what it wrote. If that is not all known, this output can give no value an origin.
  const isScanLate = draft
    .read("Lineage", sessionOwner(session))
    ?.facts.some(({ awaitedScan }) => awaitedScan !== null && awaitedScan !== scan);
  const usable = !wasAllowed || before.isPartial || isScanLate || findings?.written?.isPartial ? null : findings;
  const added = (usable?.trusted ?? [])
    .filter(
      ({ entryDigest }) => !isDescription && selectors.trustedFields.some((field) => field.entryDigest === entryDigest),
    )
    .map(
      ({ entryDigest, fingerprints }): FingerprintSet => ({
        pool: "trusted",
        tool,
        route,
        entryDigest,
        fingerprints: fingerprints.filter(isNew),
      }),
    )
    .filter(({ fingerprints }) => fingerprints.length > 0);
  const text = isUntrusted ? usable?.untrusted : null;
  if (text) {
    added.push({ pool: "identifiers", tool, route, entryDigest: "", fingerprints: text.identifiers.filter(isNew) });
    added.push({ pool: "words", tool, route, entryDigest: "", fingerprints: text.words });
  }
  const wrote = before.isPartial ? null : findings?.written;
  const written = wrote && (wrote.isPartial || wrote.fingerprints.some(isNew)) ? wrote : null;
  // A value that counts as written is left out of later untrusted text, so a false claim to have written it hides it.
  const isPartial = (isUntrusted && (text?.isPartial ?? true)) || (!wasAllowed && written !== null);
  record(draft, session, { added, written, isPartial }, policy);
}

/** Forgets the origins of a session that is cleared. Its prompts are not reads, so they stay. */
export function clearOrigins(session: string, draft: Draft): void {
  const origins = sessionOrigins(session, draft);
  if (!origins) return;
  const writes = draft.read("Origins", writtenId(session));
  if (writes) draft.put(writtenId(session), { ...writes, written: NO_ORIGINS.written }, draft.atMs);
  const { untilMs, isResumed } = origins;
  const fingerprintSets = origins.fingerprintSets.filter(({ pool }) => pool === "prompt");
  draft.put(originsId(session), { ...NO_ORIGINS, fingerprintSets, untilMs, isResumed }, draft.atMs);
}
