import type { Policy } from "@headgate/policy";
import type { Destination, Flow, Violation } from "@headgate/schemas";
import { findingMessage, monitorMessage } from "./explain.ts";
import { ranked } from "./violations.ts";

const ENFORCED = { allow: "pass", warn: "warn", require_approval: "pending_confirmation", block: "block" } as const;

/** `violations` are ranked. */
export function judgeFlow({ mode }: Policy, destination: Destination, violations: readonly Violation[]): Flow {
  const [top] = violations;
  const action = top?.action ?? "allow";
  const isMonitored = top !== undefined && mode === "monitor";
  const describe = isMonitored ? monitorMessage : findingMessage;
  return {
    action,
    effect: isMonitored ? "log" : ENFORCED[action],
    mode,
    message: top ? describe(top, destination) : "No cross-app flow rule violated",
    destination,
    violations,
    unevaluatedBecause: null,
    request: null,
    approval: null,
  };
}

export function failsClosed({ fail_closed, mode }: Policy): boolean {
  return fail_closed && mode === "enforce";
}

/** For a call whose lineage cannot be known. */
export function unevaluatedFlow(policy: Policy, destination: Destination, reason: string): Flow {
  const blocks = failsClosed(policy);
  return {
    action: blocks ? "block" : "allow",
    effect: blocks ? "block" : "pass",
    mode: policy.mode,
    message: blocks
      ? `Cross-app flow state unavailable and the policy is fail-closed: ${reason}`
      : `Cross-app flow not evaluated: ${reason}`,
    destination,
    violations: [],
    unevaluatedBecause: reason,
    request: null,
    approval: null,
  };
}

const STRICTNESS: readonly Flow["effect"][] = ["pass", "log", "warn", "pending_confirmation", "block"];

/** Of one call under two policies. If they agree, it has the violations of both, so that an approval must cover both. */
export function stricterFlow(first: Flow | null, second: Flow | null): Flow | null {
  if (!first || !second) return first ?? second;
  const lead = STRICTNESS.indexOf(second.effect) - STRICTNESS.indexOf(first.effect);
  if (lead !== 0) return lead > 0 ? second : first;
  const others = second.violations.filter(({ ruleId, action, minApprovals }) =>
    first.violations.every(
      (each) => each.ruleId !== ruleId || each.action !== action || each.minApprovals < minApprovals,
    ),
  );
  const violations = ranked([...first.violations, ...others]);
  // Two policies that only monitor agree in effect, whatever they would have done.
  return {
    ...(violations[0]?.action === second.action && second.action !== first.action ? second : first),
    violations,
  };
}
