import type { Labels } from "@headgate/schemas";
import { classSet, highest, type Reading } from "../lineage/labels.ts";

export const NO_LABELS: Labels = { classification: null, tags: [], apps: [], isUntrusted: false };

export function joinedLabels(all: readonly Labels[]): Labels {
  if (all.length === 0) return NO_LABELS;
  const [tags, apps]: [string[], string[]] = [[], []];
  for (const labels of all) {
    for (const tag of labels.tags) tags.push(tag);
    for (const app of labels.apps) apps.push(app);
  }
  return {
    classification: highest(classSet(all.map(({ classification }) => classification))),
    tags: sortedSet(tags),
    apps: sortedSet(apps),
    isUntrusted: all.some(({ isUntrusted }) => isUntrusted),
  };
}

function sortedSet(names: string[]): string[] {
  return names.length < 2 ? names : [...new Set(names)].sort();
}

export function labelsOfReading({ label, tags, apps, isUntrusted }: Reading): Labels {
  return { classification: label, tags, apps, isUntrusted };
}
