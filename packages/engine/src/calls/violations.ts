import type { Source, Violation } from "@headgate/schemas";
import { stateLimits } from "../limits.ts";
import { classSet, highest, type Reading, sourceOf } from "../lineage/labels.ts";
import { RULE_ACTIONS, type Rule, UNSCANNED_TAG } from "../policy/index.ts";

/** The rules that some reading sets off: strongest first, and in policy order among equals. */
export function violationsOf(rules: readonly Rule[], newestFirst: readonly Reading[]): Violation[] {
  const sources: Source[] = [];
  const fired: Violation[] = [];
  for (const rule of rules) {
    const matches = sourceTest(rule.source);
    const shown: Source[] = [];
    let sourceCount = 0;
    newestFirst.forEach((reading, index) => {
      if (!matches(reading) || ++sourceCount > stateLimits.sourcesShownMax) return;
      sources[index] ??= sourceOf(reading, highest(reading.classes));
      shown.push(sources[index]);
    });
    if (sourceCount === 0) continue;
    fired.push({
      ruleId: rule.id,
      action: rule.action,
      description: rule.description ?? "",
      ruleMessage: rule.message ?? "",
      safeAlternatives: rule.safe_alternatives ?? [],
      minApprovals: rule.min_approvals,
      approvalTtlSeconds: rule.approval_ttl_seconds,
      sources: shown,
      sourceCount,
    });
  }
  return ranked(fired);
}

export function ranked(violations: readonly Violation[]): Violation[] {
  const strength = ({ action }: Violation): number => (action === "allow" ? -1 : RULE_ACTIONS.indexOf(action));
  return violations
    .toSorted((a, b) => strength(b) - strength(a))
    .map((violation, rank) =>
      rank < stateLimits.violationsWithSourcesMax ? violation : { ...violation, sources: [] },
    );
}

function sourceTest({
  apps,
  classifications,
  min_classification,
  tags,
  reference_labels: labels,
}: Rule["source"]): (reading: Reading) => boolean {
  if (labels?.length)
    return (reading) => reading.scope === "reference" && reading.tags.some((label) => labels.includes(label));
  // Negating a class's bit gives that bit and all above it.
  const classes = classSet(classifications) | -classSet([min_classification]);
  const isAnyLabel = classes === 0 && tags.length === 0;
  return (reading) =>
    reading.scope !== "reference" &&
    (apps.length === 0 || reading.apps.some((app) => apps.includes(app))) &&
    (isAnyLabel ||
      (reading.classes & classes) !== 0 ||
      (tags.length > 0 && reading.tags.some((tag) => tag === UNSCANNED_TAG || tags.includes(tag))));
}
