/**
 * Labels say how sensitive some data is, and where it came from: a classification, tags, apps, and whether it is
 * untrusted. Facts, sources, resources, stored items and a tool's place in a policy all have these fields, so each of
 * them can be used as a `Labels` value as it is.
 *
 * Labels are joined and compared only here. CONTRIBUTING.md says how to add one.
 */

import { CLASSIFICATIONS, type Classification } from "@headgate/policy";
import type { Labels } from "@headgate/schemas";

/** The empty value: joining it changes nothing. */
export const NO_LABELS: Labels = { classification: null, tags: [], apps: [], isUntrusted: false };

/** The labels of data that contains both. Tags are kept sorted, and apps in the order in which they are first met. */
export function join(first: Labels, second: Labels): Labels {
  const tags = union(first.tags, second.tags);
  return {
    classification: higher(first.classification, second.classification),
    tags: tags === first.tags || tags === second.tags ? tags : tags.toSorted(),
    apps: union(first.apps, second.apps),
    isUntrusted: first.isUntrusted || second.isUntrusted,
  };
}

/** Joins any number of labels. The apps are sorted too, so that the result does not depend on their order. */
export function joinAll(all: readonly Labels[]): Labels {
  const joined = all.reduce(join, NO_LABELS);
  return joined.apps.length < 2 ? joined : { ...joined, apps: joined.apps.toSorted() };
}

/** Labels that have nothing but these sorted tags. */
export function tagged(tags: readonly string[]): Labels {
  return { ...NO_LABELS, tags };
}

/** Whether a rule could match these labels. Apps alone only say where data came from, and do not count. */
export function isLabelled({ classification, tags, isUntrusted }: Labels): boolean {
  return classification !== null || tags.length > 0 || isUntrusted;
}

export function isSameLabels(first: Labels, second: Labels): boolean {
  return isEquallySensitive(first, second) && isSameList(first.apps, second.apps);
}

/** Whether two values have the same labels, apart from their apps. */
export function isEquallySensitive(first: Labels, second: Labels): boolean {
  return (
    first.classification === second.classification &&
    first.isUntrusted === second.isUntrusted &&
    isSameList(first.tags, second.tags)
  );
}

export function isSameList(first: readonly string[], second: readonly string[]): boolean {
  return first === second || (first.length === second.length && first.every((each, index) => each === second[index]));
}

function higher(first: Classification | null, second: Classification | null): Classification | null {
  if (first === second || first === null || second === null) return first ?? second;
  return CLASSIFICATIONS.indexOf(first) > CLASSIFICATIONS.indexOf(second) ? first : second;
}

/** This returns one of its inputs where it can, because every call joins labels and most joins add nothing. */
function union(first: readonly string[], second: readonly string[]): readonly string[] {
  if (first === second || second.length === 0) return first;
  if (first.length === 0) return second;
  return second.every((item) => first.includes(item)) ? first : [...new Set([...first, ...second])];
}
