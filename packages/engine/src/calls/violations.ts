import type { ArgumentOrigin, Violation } from "@headgate/schemas";
import { stateLimits } from "../limits.ts";
import { classSet, highest, type Reading, sourceOf } from "../lineage/labels.ts";
import { hasSource } from "../policy/coverage.ts";
import { RULE_ACTIONS, type Rule, UNSCANNED_TAG } from "../policy/index.ts";

const NO_ORIGINS = (): readonly ArgumentOrigin[] => [];

/** The rules that these readings set off: strongest first, and in policy order among equals. */
export function violationsOf(
  rules: readonly Rule[],
  newestFirst: readonly Reading[],
  adviceFor: (rule: Rule) => string,
  originsOf: (rule: Rule) => readonly ArgumentOrigin[] = NO_ORIGINS,
): Violation[] {
  const fired: Violation[] = [];
  for (const rule of rules) {
    const matches = sourceTestOf(rule);
    const matched = matches ? newestFirst.filter(matches) : [];
    if (matches && matched.length === 0) continue;
    const untrusted = rule.after === "untrusted" ? newestFirst.filter(wasUntrustedRead) : null;
    if (untrusted?.length === 0) continue;
    const found = untrusted ? [...new Set([...matched, ...untrusted])] : matched;
    fired.push({
      ruleId: rule.id,
      action: rule.action,
      description: rule.description ?? "",
      ruleMessage: rule.message ?? "",
      safeAlternatives: rule.safe_alternatives ?? [],
      minApprovals: rule.min_approvals,
      approvalTtlSeconds: rule.approval_ttl_seconds,
      sources: found.slice(0, stateLimits.sourcesShownMax).map((each) => sourceOf(each, highest(each.classes))),
      sourceCount: found.length,
      origins: originsOf(rule),
      advice: rule.action === "warn" ? "" : adviceFor(rule),
    });
  }
  return fired.length > 1 ? ranked(fired) : fired;
}

export function ranked(violations: readonly Violation[]): Violation[] {
  const strength = ({ action }: Violation): number => (action === "allow" ? -1 : RULE_ACTIONS.indexOf(action));
  return violations
    .toSorted((a, b) => strength(b) - strength(a))
    .map((violation, rank) => {
      if (rank < stateLimits.violationsWithAdviceMax) return violation;
      const isShown = rank < stateLimits.violationsWithSourcesMax;
      return {
        ...violation,
        advice: "",
        sources: isShown ? violation.sources : [],
        origins: isShown ? violation.origins : [],
      };
    });
}

/** What a call only passes on has not reached the model. */
function wasUntrustedRead({ isUntrusted, scope }: Reading): boolean {
  return isUntrusted && scope !== "call";
}

const sourceTests = new WeakMap<Rule, ((reading: Reading) => boolean) | null>();

/** Null for a rule that has no source. */
function sourceTestOf(rule: Rule): ((reading: Reading) => boolean) | null {
  let test = sourceTests.get(rule);
  if (test === undefined) {
    test = rule.after === undefined || hasSource(rule) ? sourceTest(rule.source) : null;
    sourceTests.set(rule, test);
  }
  return test;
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
