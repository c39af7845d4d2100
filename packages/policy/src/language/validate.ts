import { hasTooManyConditions } from "./condition-checks.ts";
import { crossCheck } from "./cross-checks.ts";
import { isRecord } from "./fields.ts";
import { POLICY_LIMITS } from "./limits.ts";
import { type Policy, policySchema } from "./schema.ts";
import { findSlips } from "./slips.ts";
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

/** A name that the schema has refused needs no second error. A lone string counts as the first item of its list. */
function* elsewhereThan(issues: readonly Problem[], slips: Iterable<Problem>): Generator<Problem> {
  const placeOf = ({ path }: Problem) => JSON.stringify(path.at(-1) === 0 ? path.slice(0, -1) : path);
  const refused = new Set(issues.map(placeOf));
  for (const slip of slips) if (!refused.has(placeOf(slip))) yield slip;
}

/** For a policy that somebody has just written. A typing slip is an error. */
export function validatePolicy(input: unknown): Validation {
  return validate(input, findSlips(input));
}

/** For a policy that was accepted once. It must go on judging as it did, so its slips are left to `listSlips`. */
export function validateStoredPolicy(input: unknown): Validation {
  return validate(input, []);
}

/** The errors that a stored policy would draw if it were written today. */
export function listSlips(policy: Policy): string[] {
  return report(findSlips(policy), "slips", policy);
}

function validate(input: unknown, slips: Iterable<Problem>): Validation {
  if (hasTooManyConditions(input)) {
    return {
      valid: false,
      errors: [`policy: more than ${POLICY_LIMITS.conditionsMax} conditions and exceptions in all`],
    };
  }
  const parsed = policySchema.safeParse(input);
  const issues = parsed.error?.issues ?? [];
  const errors = report(concat(issues, crossCheck(input), elsewhereThan(issues, slips)), "errors", input);
  if (!parsed.success || errors.length > 0) return { valid: false, errors };
  return { valid: true, policy: parsed.data, warnings: report(findWarnings(parsed.data), "warnings", input) };
}
