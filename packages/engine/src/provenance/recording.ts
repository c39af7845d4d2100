import type { BodyOf, Outcome, Sighting, ToolUse } from "@headgate/schemas";
import { sessionHolder } from "../lineage/holder-ids.ts";
import { sessionEndMs } from "../lineage/holders.ts";
import type { Scanned } from "../lineage/outputs.ts";
import type { Placement } from "../policy/index.ts";
import type { Draft } from "../state/draft.ts";
import type { PolicyInForce } from "../state/in-force.ts";
import { holdsPrint } from "./prints.ts";
import { NO_ORIGINS, type OriginsChange } from "./sightings.ts";

/** The entity is large, so it is given this much more than its session's lifetime, and renewed once that is used. */
const SLACK = 1 / 8;

export function originsHolder(session: string): string {
  return `origins/${session}`;
}

type Addition = Partial<Pick<OriginsChange, "added" | "written" | "isPartial">>;

function add(
  draft: Draft,
  session: string,
  { added = [], written = null, isPartial = false }: Addition,
  policy: PolicyInForce,
): void {
  const endMs = sessionEndMs(draft, policy);
  const untilMs = endMs + Math.floor((endMs - draft.atMs) * SLACK);
  draft.change(
    "Origins",
    originsHolder(session),
    { kind: "OriginsChanged", added, written, isPartial, untilMs },
    untilMs,
  );
}

export function renewOrigins(draft: Draft, { session }: ToolUse, policy: PolicyInForce): void {
  if (session === null || !policy.active?.asksOrigins) return;
  const origins = draft.read("Origins", originsHolder(session));
  if (origins && origins.untilMs < sessionEndMs(draft, policy)) add(draft, session, {}, policy);
}

/** A prompt is kept under any policy, so that a first one reaches open sessions. */
export function recordPrompt(
  { agent, session, prints }: Omit<BodyOf<"PromptGiven">, "kind">,
  draft: Draft,
  policy: PolicyInForce,
): Outcome {
  add(draft, session, { added: [{ pool: "prompt", tool: "", route: "", ask: "", prints }] }, policy);
  return { kind: "PromptRecorded", agent, session };
}

export function recordSightings(
  { use: { session, tool, route }, gleaning, scan }: Scanned,
  { watch }: Placement,
  isUntrusted: boolean,
  draft: Draft,
  policy: PolicyInForce,
): void {
  if (session === null || !policy.active?.asksOrigins) return;
  const before = (draft.read("Origins", originsHolder(session)) ?? NO_ORIGINS).written;
  const isNew = (print: number) => !holdsPrint(before.prints, print);
  // What the session wrote, it could read back. If that is not all known, nothing more can be told from it.
  const isScanLate = draft
    .read("Lineage", sessionHolder(session))
    ?.facts.some(({ awaitedScan }) => awaitedScan !== null && awaitedScan !== scan);
  const seen = before.isPartial || isScanLate || gleaning?.written?.isPartial ? null : gleaning;
  const added = (seen?.trusted ?? [])
    .filter(({ ask }) => watch.trustedFields.some((field) => field.ask === ask))
    .map(({ ask, prints }): Sighting => ({ pool: "trusted", tool, route, ask, prints: prints.filter(isNew) }))
    .filter(({ prints }) => prints.length > 0);
  const text = isUntrusted ? seen?.untrusted : null;
  if (text) {
    added.push({ pool: "identifiers", tool, route, ask: "", prints: text.identifiers.filter(isNew) });
    added.push({ pool: "words", tool, route, ask: "", prints: text.words });
  }
  const isPartial = isUntrusted && (text?.isPartial ?? true);
  const wrote = before.isPartial ? null : gleaning?.written;
  const written = wrote && (wrote.isPartial || wrote.prints.some(isNew)) ? wrote : null;
  if (added.length > 0 || written || isPartial) add(draft, session, { added, written, isPartial }, policy);
}

/** What the user asked for is no read, and stays. */
export function forgetSightings(session: string, draft: Draft): void {
  const origins = draft.read("Origins", originsHolder(session));
  if (!origins) return;
  const sightings = origins.sightings.filter(({ pool }) => pool === "prompt");
  draft.put(originsHolder(session), { ...NO_ORIGINS, sightings, untilMs: origins.untilMs }, draft.atMs);
}
