/** Records a tool's output: its fact, what it wrote to stores, and the origins that its text gives. */

import { NO_SELECTORS, type PolicyInForce, UNSCANNED_TAG } from "@headgate/policy";
import {
  type BodyOf,
  formatEventId,
  type Masking,
  type Outcome,
  type OutputFindings,
  type ToolUse,
} from "@headgate/schemas";
import { join, NO_LABELS, tagged } from "../labels.ts";
import { recordOutputOrigins, renewOrigins } from "../provenance/recording.ts";
import { completeRelayedCall } from "../references/completion.ts";
import { accessOfOutput, readsSensitiveItem, recordWrites } from "../resources/access.ts";
import type { Draft } from "../state/draft.ts";
import { wasSeen } from "../state/seen.ts";
import { callersAnsweredBy } from "./owners.ts";
import { remember } from "./remember.ts";
import { noteOutput } from "./reporting.ts";

/** An output and what was found in it. An overdue output comes again, with the same `scan`, once its scan is done. */
export type ScannedOutput = {
  readonly use: ToolUse;
  readonly tags: readonly string[];
  readonly findings: OutputFindings | null;
  /** The tags and the findings are those of the output as the model got it. */
  readonly masking: Masking | null;
  readonly scan: string;
  readonly isOverdue: boolean;
};

/** Records an output that the recorder has scanned. */
export function recordScan(body: BodyOf<"OutputScanned">, draft: Draft, policy: PolicyInForce): Outcome {
  const { output, tags, findings } = body;
  const { use, masking } = output;
  completeRelayedCall(output, draft, policy);
  rememberOutput(
    { use, tags, findings, masking, scan: formatEventId(draft.metadata.id), isOverdue: false },
    draft,
    policy,
  );
  return { kind: "OutputRecorded", use, tags, masking };
}

/** Records an output whose scan is late. Until the scan arrives, the output counts as having every tag. */
export function recordOverdue({ output, scan }: BodyOf<"OutputOverdue">, draft: Draft, policy: PolicyInForce): Outcome {
  if (wasSeen(draft, scan)) return { kind: "NothingChanged" };
  const { use, masking } = output;
  const tags = [UNSCANNED_TAG];
  completeRelayedCall(output, draft, policy);
  rememberOutput({ use, tags, findings: null, masking, scan: formatEventId(scan), isOverdue: true }, draft, policy);
  return { kind: "OutputRecorded", use, tags, masking };
}

/** The changes of state that an output makes, whether it is live or replayed. */
export function rememberOutput(output: ScannedOutput, draft: Draft, policy: PolicyInForce): void {
  const { use, findings, masking, scan, isOverdue } = output;
  const toolPolicy = policy.active?.hasSelectors ? policy.active.forTool(use.tool, use.route) : undefined;
  const selectors = toolPolicy?.selectors ?? NO_SELECTORS;
  const access = selectors === NO_SELECTORS ? undefined : accessOfOutput(selectors, findings, draft);
  // A shell command can print what it reads in a form that no masking knows, so its output keeps every label.
  const isMasked = !selectors.isShell && typeof masking?.values === "number";
  const found = join(tagged(output.tags), selectors.isShell && masking ? tagged(masking.originalTags) : NO_LABELS);
  const labels = join(found, (isMasked && access?.readIfMasked) || access?.read || NO_LABELS);
  const observation = { evidence: "observed", labels, awaitedScan: isOverdue ? scan : null, isMasked } as const;
  remember(draft, use, observation, policy, isOverdue ? null : scan);
  for (const agent of use.agent === "" ? callersAnsweredBy(use, draft) : [use.agent]) noteOutput(agent, draft);
  if (!toolPolicy) return;
  if (access) recordWrites(use, access, toolPolicy, draft, policy, found);
  // Another session may have built a link from what it read and left it here, so the text gives no value an origin.
  const mayContainBuiltLinks = findings !== null && readsSensitiveItem(selectors, findings, draft);
  const usable = mayContainBuiltLinks ? { ...findings, untrusted: null } : findings;
  const isUntrusted = toolPolicy.isUntrusted || access?.read.isUntrusted === true;
  if (isOverdue) renewOrigins(draft, use, policy);
  else recordOutputOrigins({ use, findings: usable, scan, isUntrusted }, toolPolicy, draft, policy);
}
