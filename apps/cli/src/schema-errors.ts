/** Plain error messages for files that users write: traces, packs and stories. */

import type { z } from "zod";

const KINDS: Readonly<Record<string, string>> = {
  string: "text",
  number: "a number",
  int: "a whole number",
  boolean: "true or false",
  array: "a list",
  object: "an object",
};
const SHOWN_CHARS_MAX = 60;

/** An error map for zod, whose own messages speak of types and inputs. */
export function plainErrorMessage(issue: z.core.$ZodRawIssue): string | undefined {
  if (issue.input === undefined) return "required";
  if (issue.code === "invalid_type") return `must be ${KINDS[issue.expected] ?? issue.expected}`;
  if (issue.code !== "invalid_value") return undefined;
  const got = typeof issue.input === "string" ? ` (got '${issue.input.slice(0, SHOWN_CHARS_MAX)}')` : "";
  return `must be one of ${issue.values.join(", ")}${got}`;
}
