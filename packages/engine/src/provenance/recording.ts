import type { BodyOf, Gleaning, Outcome, Sighting, ToolUse } from "@headgate/schemas";
import { sessionEndMs } from "../lineage/holders.ts";
import type { Placement } from "../policy/index.ts";
import type { Draft } from "../state/draft.ts";
import type { PolicyInForce } from "../state/in-force.ts";
import { NO_ORIGINS } from "./sightings.ts";

/** The entity is large, so it is given this much more than its session's lifetime, and renewed once that is used. */
const SLACK = 1 / 8;

export function originsHolder(session: string): string {
  return `origins/${session}`;
}

function add(
  draft: Draft,
  session: string,
  added: readonly Sighting[],
  isPartial: boolean,
  policy: PolicyInForce,
): void {
  const endMs = sessionEndMs(draft, policy);
  const untilMs = endMs + Math.floor((endMs - draft.atMs) * SLACK);
  draft.change("Origins", originsHolder(session), { kind: "OriginsChanged", added, isPartial, untilMs }, untilMs);
}

export function renewOrigins(draft: Draft, { session }: ToolUse, policy: PolicyInForce): void {
  if (session === null || !policy.active?.asksOrigins) return;
  const origins = draft.read("Origins", originsHolder(session));
  if (origins && origins.untilMs < sessionEndMs(draft, policy)) add(draft, session, [], false, policy);
}

/** A prompt is kept under any policy, so that a first one reaches open sessions. */
export function recordPrompt(
  { agent, session, prints }: Omit<BodyOf<"PromptGiven">, "kind">,
  draft: Draft,
  policy: PolicyInForce,
): Outcome {
  add(draft, session, [{ pool: "prompt", tool: "", route: "", ask: "", prints }], false, policy);
  return { kind: "PromptRecorded", agent, session };
}

export function recordSightings(
  { session, tool, route }: ToolUse,
  gleaning: Gleaning | null,
  { watch }: Placement,
  isUntrusted: boolean,
  draft: Draft,
  policy: PolicyInForce,
): void {
  if (session === null || !policy.active?.asksOrigins) return;
  const untrusted = gleaning?.untrusted;
  const added = (gleaning?.trusted ?? [])
    .filter(({ ask, prints }) => prints.length > 0 && watch.trustedFields.some((field) => field.ask === ask))
    .map(({ ask, prints }): Sighting => ({ pool: "trusted", tool, route, ask, prints }));
  if (isUntrusted && untrusted) {
    added.push({ pool: "identifiers", tool, route, ask: "", prints: untrusted.identifiers });
    added.push({ pool: "words", tool, route, ask: "", prints: untrusted.words });
  }
  const isPartial = isUntrusted && (untrusted?.isPartial ?? true);
  if (added.length > 0 || isPartial) add(draft, session, added, isPartial, policy);
}

/** What the user asked for is no read, and stays. */
export function forgetSightings(session: string, draft: Draft): void {
  const origins = draft.read("Origins", originsHolder(session));
  if (!origins) return;
  const sightings = origins.sightings.filter(({ pool }) => pool === "prompt");
  draft.put(originsHolder(session), { ...NO_ORIGINS, sightings, untilMs: origins.untilMs }, draft.atMs);
}
