import { hasTooManyConditions } from "./condition-checks.ts";
import { crossCheck } from "./cross-checks.ts";
import { isRecord } from "./fields.ts";
import { POLICY_LIMITS } from "./limits.ts";
import { type Policy, policySchema } from "./schema.ts";
import { findWarnings } from "./warnings.ts";
import { printable } from "./wording.ts";
import type { Problem } from "./written.ts";

export type Validation = { valid: true; policy: Policy; warnings: string[] } | { valid: false; errors: string[] };

/** A rule goes by its id where it has one, since people do not count rules. */
function stepName(step: PropertyKey, parent: PropertyKey | undefined, input: unknown): string {
  if (typeof step !== "number") return `${parent === undefined ? "" : "."}${printable(String(step))}`;
  const rule: unknown = parent === "rules" && isRecord(input) && Array.isArray(input.rules) && input.rules[step];
  return `[${isRecord(rule) && typeof rule.id === "string" && rule.id !== "" ? printable(rule.id) : step}]`;
}

function report(problems: Iterable<Problem>, kind: string, input: unknown): string[] {
  const lines: string[] = [];
  for (const { path, message } of problems) {
    if (lines.length === POLICY_LIMITS.findingsMax) {
      return [...lines, `policy: more than ${lines.length} ${kind}; the rest are not shown`];
    }
    const place = path.map((step, index) => stepName(step, path[index - 1], input)).join("");
    lines.push(`${place || "policy"}: ${message}`);
  }
  return lines;
}

function* concat(...lists: Iterable<Problem>[]): Generator<Problem> {
  for (const list of lists) yield* list;
}

export function validatePolicy(input: unknown): Validation {
  if (hasTooManyConditions(input)) {
    return {
      valid: false,
      errors: [`policy: more than ${POLICY_LIMITS.conditionsMax} conditions and exceptions in all`],
    };
  }
  const parsed = policySchema.safeParse(input);
  const errors = report(concat(parsed.error?.issues ?? [], crossCheck(input)), "errors", input);
  if (!parsed.success || errors.length > 0) return { valid: false, errors };
  return { valid: true, policy: parsed.data, warnings: report(findWarnings(parsed.data), "warnings", input) };
}
