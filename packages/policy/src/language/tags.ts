/** The built-in DLP tags, and the classification that each gives. */

import type { Classification } from "./levels.ts";

/** Marks an output whose scan has not finished. */
export const UNSCANNED_TAG = "unscanned";

/** The tags that the built-in detectors find. */
export const DETECTED_TAGS = ["SSN", "credit_card", "secret", "PII"] as const;

const BUILT_IN: Readonly<Record<string, Classification>> = {
  SSN: "restricted",
  credit_card: "restricted",
  secret: "confidential",
  PII: "confidential",
  internal_doc: "internal",
};

export function classifyTags(overrides: Readonly<Record<string, Classification>>): ReadonlyMap<string, Classification> {
  return new Map([...Object.entries(BUILT_IN), ...Object.entries(overrides)]);
}
