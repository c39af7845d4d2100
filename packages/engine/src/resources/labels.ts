import type { Labels } from "@headgate/schemas";
import { classSet, highest, type Reading } from "../lineage/labels.ts";

export const NO_LABELS: Labels = { classification: null, tags: [], apps: [], isUntrusted: false };

export function joinedLabels(all: readonly Labels[]): Labels {
  if (all.length === 0) return NO_LABELS;
  return {
    classification: highest(classSet(all.map(({ classification }) => classification))),
    tags: [...new Set(all.flatMap(({ tags }) => tags))].sort(),
    apps: [...new Set(all.flatMap(({ apps }) => apps))].sort(),
    isUntrusted: all.some(({ isUntrusted }) => isUntrusted),
  };
}

export function labelsOfReading({ label, tags, apps, isUntrusted }: Reading): Labels {
  return { classification: label, tags, apps, isUntrusted };
}
