import { hasSource, oncePer, RULE_ACTIONS, type Rule, UNSCANNED_TAG } from "@headgate/policy";
import type { ArgumentOrigin, Violation } from "@headgate/schemas";
import { stateLimits } from "../limits.ts";
import { classSet, highest, type Reading, sourceOf } from "../lineage/labels.ts";

/** Null if origins lift the rule. */
type OriginsOf = (rule: Rule) => readonly ArgumentOrigin[] | null;

const NO_ORIGINS: OriginsOf = () => [];

/** The rules that these readings set off: strongest first, and in policy order among equals. */
export function violationsOf(
  rules: readonly Rule[],
  newestFirst: readonly Reading[],
  adviceFor: (rule: Rule) => string,
  originsOf = NO_ORIGINS,
): Violation[] {
  const fired: Violation[] = [];
  for (const terms of strongestFirst(rules.map(termsOf))) {
    const { rule, action, matches } = terms;
    const matched = matches ? newestFirst.filter(matches) : [];
    if (matches && matched.length === 0) continue;
    const untrusted = terms.isAfterUntrusted ? newestFirst.filter(wasUntrustedRead) : null;
    if (untrusted?.length === 0) continue;
    const origins = originsOf(rule);
    if (origins === null) continue;
    const found = untrusted ? [...new Set([...matched, ...untrusted])] : matched;
    const isShown = fired.length < stateLimits.violationsWithSourcesMax;
    const isAdvised = fired.length < stateLimits.violationsWithAdviceMax && action !== "warn";
    fired.push({
      ruleId: terms.id,
      action,
      description: terms.description,
      ruleMessage: terms.message,
      safeAlternatives: terms.safeAlternatives,
      minApprovals: terms.minApprovals,
      approvalTtlSeconds: terms.approvalTtlSeconds,
      sources: found
        .slice(0, isShown ? stateLimits.sourcesShownMax : 0)
        .map((each) => sourceOf(each, highest(each.classes))),
      sourceCount: found.length,
      origins: isShown ? origins : [],
      advice: isAdvised ? adviceFor(rule) : "",
    });
  }
  return fired;
}

const ACTIONS_STRONGEST_FIRST = [...RULE_ACTIONS.toReversed(), "allow"];

/** A pass for each action costs less than a sort does. */
function strongestFirst<Item extends Pick<Violation, "action">>(items: readonly Item[]): readonly Item[] {
  if (items.length < 2) return items;
  const sorted: Item[] = [];
  for (const action of ACTIONS_STRONGEST_FIRST) for (const item of items) if (item.action === action) sorted.push(item);
  return sorted;
}

/** For violations under two policies. */
export function ranked(violations: readonly Violation[]): Violation[] {
  return strongestFirst(violations).map((violation, rank) => {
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

/** Rules have as many shapes as they have sets of fields, which makes them slow to read. These have one. */
const termsOf = oncePer((rule: Rule) => ({
  rule,
  id: rule.id,
  action: rule.action,
  description: rule.description ?? "",
  message: rule.message ?? "",
  safeAlternatives: rule.safe_alternatives ?? [],
  minApprovals: rule.min_approvals,
  approvalTtlSeconds: rule.approval_ttl_seconds,
  isAfterUntrusted: rule.after === "untrusted",
  /** Null for a rule that has no source. */
  matches: rule.after === undefined || hasSource(rule) ? sourceTest(rule.source) : null,
}));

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
  const [listedApps, listedTags] = [new Set(apps), new Set(tags)];
  return (reading) =>
    reading.scope !== "reference" &&
    (listedApps.size === 0 || reading.apps.some((app) => listedApps.has(app))) &&
    (isAnyLabel ||
      (reading.classes & classes) !== 0 ||
      (listedTags.size > 0 && reading.tags.some((tag) => tag === UNSCANNED_TAG || listedTags.has(tag))));
}
