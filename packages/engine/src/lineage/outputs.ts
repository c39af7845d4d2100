import { type BodyOf, formatEventId, type Gleaning, type Outcome, type ToolUse } from "@headgate/schemas";
import { UNSCANNED_TAG } from "../policy/index.ts";
import { NOTHING_WATCHED } from "../policy/watch.ts";
import { recordSightings, renewOrigins } from "../provenance/recording.ts";
import { settle } from "../references/settlement.ts";
import { recordWrites, touchesOfOutput } from "../resources/touches.ts";
import type { Draft } from "../state/draft.ts";
import type { PolicyInForce } from "../state/in-force.ts";
import { wasSeen } from "../state/seen.ts";
import { callersAnsweredBy } from "./callers.ts";
import { remember } from "./holders.ts";
import { noteOutput } from "./reporting.ts";

/** An overdue output comes again, with the same `scan`, once that lands. */
export type Scanned = {
  readonly use: ToolUse;
  readonly tags: readonly string[];
  readonly gleaning: Gleaning | null;
  readonly scan: string;
  readonly isOverdue: boolean;
};

export function recordScan(body: BodyOf<"OutputScanned">, draft: Draft, policy: PolicyInForce): Outcome {
  const { output, tags, gleaning } = body;
  const { use } = output;
  settle(output, draft, policy);
  rememberOutput({ use, tags, gleaning, scan: formatEventId(draft.origin.id), isOverdue: false }, draft, policy);
  return { kind: "OutputRecorded", use, tags };
}

export function recordOverdue({ output, scan }: BodyOf<"OutputOverdue">, draft: Draft, policy: PolicyInForce): Outcome {
  if (wasSeen(draft, scan)) return { kind: "NothingChanged" };
  const [use, tags] = [output.use, [UNSCANNED_TAG]];
  settle(output, draft, policy);
  rememberOutput({ use, tags, gleaning: null, scan: formatEventId(scan), isOverdue: true }, draft, policy);
  return { kind: "OutputRecorded", use, tags };
}

export function rememberOutput(output: Scanned, draft: Draft, policy: PolicyInForce): void {
  const { use, tags, gleaning, scan, isOverdue } = output;
  const placement = policy.active?.watches ? policy.active.place(use.tool, use.route) : undefined;
  const isWatched = placement !== undefined && placement.watch !== NOTHING_WATCHED;
  const touches = isWatched ? touchesOfOutput(placement.watch, gleaning, draft) : undefined;
  const awaitedScan = isOverdue ? scan : null;
  const observation = { evidence: "observed", tags, inputSources: [], awaitedScan, labels: touches?.read } as const;
  remember(draft, use, observation, policy, isOverdue ? null : scan);
  for (const agent of use.agent === "" ? callersAnsweredBy(use, draft) : [use.agent]) noteOutput(agent, draft);
  if (!placement) return;
  if (touches) recordWrites(use, touches, placement, draft, policy);
  if (isOverdue) renewOrigins(draft, use, policy);
  else recordSightings(output, placement, placement.isUntrusted || touches?.read.isUntrusted === true, draft, policy);
}
