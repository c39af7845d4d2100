/** Validates a policy: its schema, then the checks across fields, then typos. A valid policy may still get warnings. */

import { isRecord } from "@headgate/common/json";
import { crossCheck, hasTooManyConditions } from "./checks/cross-checks.ts";
import type { RawProblem } from "./checks/raw-policy.ts";
import { findTypos } from "./checks/typos.ts";
import { findWarnings } from "./checks/warnings.ts";
import { POLICY_LIMITS } from "./limits.ts";
import { type Policy, policySchema } from "./schema.ts";
import { printable } from "./wording.ts";

/** An error or a warning, with its place in the policy as data. */
export type Problem = {
  /** The keys and list positions that lead to it. A single item that stands for a list may have the position 0. */
  readonly path: readonly (string | number)[];
  /** The key at fault, if the problem is an unknown field of the object at `path`. */
  readonly key?: string;
  /** The whole text, as it is in `errors` or `warnings`. */
  readonly message: string;
};

/** The result of validating. `problems` has an entry for each of the `errors` or `warnings`, in the same order. */
export type Validation =
  | { valid: true; policy: Policy; warnings: string[]; problems: Problem[] }
  | { valid: false; errors: string[]; problems: Problem[] };

/** Validates a policy that somebody has just written, and fills in its defaults. A typo is an error. */
export function validatePolicy(input: unknown): Validation {
  return validate(input, findTypos(input));
}

/** Validates a policy that was accepted once. It must go on judging as it did, so its typos are not errors. */
export function validateStoredPolicy(input: unknown): Validation {
  return validate(input, []);
}

/** Lists the typos in a stored policy, which would be errors if it were written today. */
export function listTypos(policy: Policy): string[] {
  return messagesOf(format(findTypos(policy), "typos", policy));
}

function validate(input: unknown, typos: Iterable<RawProblem>): Validation {
  if (hasTooManyConditions(input)) {
    const message = `policy: more than ${POLICY_LIMITS.conditionsMax} conditions and exceptions in all`;
    return { valid: false, errors: [message], problems: [{ path: [], message }] };
  }
  const parsed = policySchema.safeParse(input);
  const errors = format(allErrors(input, parsed.error?.issues ?? [], typos), "errors", input);
  if (!parsed.success || errors.length > 0) return { valid: false, errors: messagesOf(errors), problems: errors };
  const warnings = format(findWarnings(parsed.data), "warnings", input);
  return { valid: true, policy: parsed.data, warnings: messagesOf(warnings), problems: warnings };
}

function* allErrors(input: unknown, issues: readonly RawProblem[], typos: Iterable<RawProblem>): Generator<RawProblem> {
  yield* issues;
  yield* crossCheck(input);
  // A name that the schema has refused needs no second error. A single string counts as the first item of its list.
  const placeOf = ({ path }: RawProblem) => JSON.stringify(path.at(-1) === 0 ? path.slice(0, -1) : path);
  const refused = new Set(issues.map(placeOf));
  for (const typo of typos) if (!refused.has(placeOf(typo))) yield typo;
}

/** Starts each message with its path, and stops at the limit. */
function format(found: Iterable<RawProblem>, kind: string, input: unknown): Problem[] {
  const problems: Problem[] = [];
  for (const { path: steps, message, keys: [key] = [] } of found) {
    if (problems.length === POLICY_LIMITS.findingsMax) {
      return [
        ...problems,
        { path: [], message: `policy: more than ${problems.length} ${kind}; the rest are not shown` },
      ];
    }
    const path = steps.filter((step) => typeof step !== "symbol");
    const place = path.map((step, index) => stepName(step, path[index - 1], input)).join("");
    problems.push({ path, ...(key !== undefined && { key }), message: `${place || "policy"}: ${message}` });
  }
  return problems;
}

/** A rule is named by its id if it has one, since people do not count rules. */
function stepName(step: PropertyKey, parent: PropertyKey | undefined, input: unknown): string {
  if (typeof step !== "number") return `${parent === undefined ? "" : "."}${printable(String(step))}`;
  const rule: unknown = parent === "rules" && isRecord(input) && Array.isArray(input.rules) && input.rules[step];
  return `[${isRecord(rule) && typeof rule.id === "string" && rule.id !== "" ? printable(rule.id) : step}]`;
}

function messagesOf(problems: readonly Problem[]): string[] {
  return problems.map(({ message }) => message);
}
