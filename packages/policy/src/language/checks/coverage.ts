/**
 * Compares the sources of rules, to find flows that are stopped for `external` destinations but not for `public` ones.
 */

import { atLeast, CLASSIFICATIONS, type Classification, RULE_ACTIONS } from "../levels.ts";
import type { Policy, Rule } from "../schema.ts";
import { classifyTags } from "../tags.ts";

/** Whether `bound` includes all the names. An empty list stands for every name. */
function isWithin(names: readonly string[], bound: readonly string[]): boolean {
  return bound.length === 0 || (names.length > 0 && names.every((name) => bound.includes(name)));
}

/** Whether a rule's source tests a classification or a tag. */
export function testsLabel({ classifications, min_classification, tags }: Rule["source"]): boolean {
  return classifications.length > 0 || min_classification !== undefined || tags.length > 0;
}

/** Whether a rule depends on what the session has read, or on the call's references. */
export function hasSource({ source }: Rule): boolean {
  return source.apps.length > 0 || testsLabel(source) || Boolean(source.reference_labels?.length);
}

export function acceptsClass(source: Rule["source"], classification: Classification | undefined): boolean {
  if (classification === undefined) return false;
  const floor = source.min_classification;
  return (
    source.classifications.includes(classification) ||
    (floor !== undefined && atLeast(CLASSIFICATIONS, classification, floor))
  );
}

/**
 * Builds a test of whether some rule, at least as strong as a given one, applies when its flow goes to a public place.
 */
export function publicCoverage(policy: Policy): (rule: Rule) => boolean {
  const tagClasses = classifyTags(policy.tag_classifications);
  const publicRules = policy.rules.filter(
    ({ enabled, destination }) => enabled && isWithin(["public"], destination.exposure),
  );

  function isSourceWithin(source: Rule["source"], wider: Rule["source"]): boolean {
    const [labels, widerLabels] = [source.reference_labels ?? [], wider.reference_labels ?? []];
    if (labels.length + widerLabels.length > 0) return widerLabels.length > 0 && isWithin(labels, widerLabels);
    if (!isWithin(source.apps, wider.apps)) return false;
    if (!testsLabel(wider)) return true;
    if (!testsLabel(source)) return source.apps.every((name) => acceptsClass(wider, policy.apps[name]?.classification));
    return (
      CLASSIFICATIONS.every((level) => !acceptsClass(source, level) || acceptsClass(wider, level)) &&
      source.tags.every((tag) => wider.tags.includes(tag) || acceptsClass(wider, tagClasses.get(tag)))
    );
  }

  return ({ action, source, after, destination }) =>
    publicRules.some(
      (other) =>
        (other.after !== "untrusted" || after === "untrusted") &&
        atLeast(RULE_ACTIONS, other.action, action) &&
        isWithin(destination.apps, other.destination.apps) &&
        isWithin(destination.tools, other.destination.tools) &&
        isSourceWithin(source, other.source),
    );
}
