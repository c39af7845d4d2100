/**
 * The result of judging a call, and its stored form. The engine reasons in the policy's own actions. The stored
 * `Verdict` and `Flow` use Shield's words, and this file alone translates between the two.
 */

import type { Denial, Flow, Verdict } from "@headgate/schemas";

/** One of `allow`, `warn`, `require_approval` and `block`. */
export type Action = Flow["action"];

/** What a policy's rules make of a call. */
export type Evaluation = Omit<Flow, "action" | "effect" | "mode"> & {
  /** The strongest violation's action, until an approval turns it into `allow` or a refusal into `block`. */
  readonly action: Action;
  /** False if the policy is in monitor mode. */
  readonly isEnforced: boolean;
};

/** What is to happen to a call, and why. It has a denial, an evaluation, or neither if no rule concerns the call. */
export type Judgement = {
  readonly action: Action;
  /** False if the tenant's monitor mode lets the call through, whatever the action. */
  readonly isEnforced: boolean;
  readonly tenantMode: Verdict["mode"];
  readonly denial: Denial | null;
  readonly evaluation: Evaluation | null;
};

/** Whether a call with this action may be made. */
export function letsThrough(action: Action): boolean {
  return action === "allow" || action === "warn";
}

export function isAllowed({ action, isEnforced }: Judgement): boolean {
  return letsThrough(action) || !isEnforced;
}

const TO_STORED = { allow: "pass", warn: "warn", require_approval: "pending_confirmation", block: "block" } as const;

export function toVerdict(judgement: Judgement): Verdict {
  const { action, isEnforced, tenantMode, denial, evaluation } = judgement;
  return {
    allowed: isAllowed(judgement),
    action: isEnforced || letsThrough(action) ? TO_STORED[action] : "monitor",
    mode: tenantMode,
    denial,
    flow: evaluation && toFlow(evaluation),
  };
}

/** In a stored flow, `action` is what the rules found, and `effect` is what the mode and any approval made of that. */
export function toFlow(evaluation: Evaluation): Flow {
  const { action, isEnforced, message, destination, violations, unevaluatedBecause, request, approval } = evaluation;
  return {
    action: violations[0]?.action ?? action,
    effect: isEnforced || action === "allow" ? TO_STORED[action] : "log",
    mode: isEnforced ? "enforce" : "monitor",
    message,
    destination,
    violations,
    unevaluatedBecause,
    request,
    approval,
  };
}

/** The action that a stored verdict told the agent. A call that a monitor mode let through counts as `allow`. */
export function actionOf({ action }: Pick<Verdict, "action">): Action {
  if (action === "pending_confirmation") return "require_approval";
  return action === "pass" || action === "monitor" ? "allow" : action;
}
