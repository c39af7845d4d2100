import { NOTHING_WATCHED, UNSCANNED_TAG } from "@headgate/policy";
import {
  type BodyOf,
  formatEventId,
  type Masking,
  type Outcome,
  type OutputFindings,
  type ToolUse,
} from "@headgate/schemas";
import { recordSightings, renewOrigins } from "../provenance/recording.ts";
import { settle } from "../references/settlement.ts";
import { liftsLabels, tagsKept } from "../resources/masking.ts";
import { readsSensitiveItem, recordWrites, touchesOfOutput } from "../resources/touches.ts";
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
  readonly findings: OutputFindings | null;
  /** The tags and the findings are those of the output as the model got it. */
  readonly masking: Masking | null;
  readonly scan: string;
  readonly isOverdue: boolean;
};

export function recordScan(body: BodyOf<"OutputScanned">, draft: Draft, policy: PolicyInForce): Outcome {
  const { output, tags, findings } = body;
  const { use, masking } = output;
  settle(output, draft, policy);
  rememberOutput(
    { use, tags, findings, masking, scan: formatEventId(draft.metadata.id), isOverdue: false },
    draft,
    policy,
  );
  return { kind: "OutputRecorded", use, tags, masking };
}

export function recordOverdue({ output, scan }: BodyOf<"OutputOverdue">, draft: Draft, policy: PolicyInForce): Outcome {
  if (wasSeen(draft, scan)) return { kind: "NothingChanged" };
  const { use, masking } = output;
  const tags = [UNSCANNED_TAG];
  settle(output, draft, policy);
  rememberOutput({ use, tags, findings: null, masking, scan: formatEventId(scan), isOverdue: true }, draft, policy);
  return { kind: "OutputRecorded", use, tags, masking };
}

export function rememberOutput(output: Scanned, draft: Draft, policy: PolicyInForce): void {
  const { use, findings, masking, scan, isOverdue } = output;
  const placement = policy.active?.watches ? policy.active.place(use.tool, use.route) : undefined;
  const watch = placement?.watch ?? NOTHING_WATCHED;
  const touches = watch === NOTHING_WATCHED ? undefined : touchesOfOutput(watch, findings, draft);
  const isMasked = liftsLabels(watch, masking);
  const labels = (isMasked && touches?.readIfMasked) || touches?.read;
  const tags = tagsKept(watch, output.tags, masking);
  const awaitedScan = isOverdue ? scan : null;
  const observation = { evidence: "observed", tags, inputSources: [], awaitedScan, labels, isMasked } as const;
  remember(draft, use, observation, policy, isOverdue ? null : scan);
  for (const agent of use.agent === "" ? callersAnsweredBy(use, draft) : [use.agent]) noteOutput(agent, draft);
  if (!placement) return;
  if (touches) recordWrites(use, touches, placement, draft, policy);
  // Another session may have built a link from what it read and left it here, so the text gives no value an origin.
  const mayHoldBuiltLinks = findings !== null && readsSensitiveItem(watch, findings, draft);
  const seen = mayHoldBuiltLinks ? { ...output, findings: { ...findings, untrusted: null } } : output;
  if (isOverdue) renewOrigins(draft, use, policy);
  else recordSightings(seen, placement, placement.isUntrusted || touches?.read.isUntrusted === true, draft, policy);
}
