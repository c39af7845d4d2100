/** Words the advice that a model gets with a refusal. */

import type { Denial, Flow, Verdict } from "@headgate/schemas";
import { type Action, actionOf } from "./verdict.ts";

const AFTER_DENIAL: Readonly<Record<Denial["guardrail"], string>> = {
  agent_identity: "Call as the agent that this credential is for.",
  rbac_guard: "Use a tool that this agent is registered for, or ask the user to have this one added.",
  cross_app_flow: "Try again shortly, and tell the user if it is refused again.",
  run_authority: "Stop, and tell the user. No further call of this run will be allowed.",
  run_scope: "Use one of the tools that tools/list shows.",
  run_budget: "Go on without this tool, or ask the user for a new mandate.",
  reference: "Pass a reference of the kind that this tool takes, exactly as an earlier result gave it.",
};

function lastResort(action: Action, { unevaluatedBecause, destination, violations: [top] }: Flow): string {
  if (action === "require_approval") {
    return "Ask the user to have the request approved, and then repeat this call with exactly the same arguments.";
  }
  if (unevaluatedBecause !== null) return "Send the call with a session_id. If it had one, try again shortly.";
  const isByExposure =
    destination.exposure !== "internal" &&
    top?.sources.some(
      ({ scope, classification, tags }) => scope !== "reference" && (classification !== null || tags.length > 0),
    );
  return isByExposure
    ? "Keep the data inside the company, or ask the user to send it."
    : "Go on without this call, or ask the user to make it.";
}

/** What the model could do instead of a refused call. Null for a call that may be made. */
export function adviceOf(verdict: Verdict, alternatives: readonly string[] = []): string | null {
  const { allowed, denial, flow } = verdict;
  if (allowed) return null;
  if (denial || !flow) return AFTER_DENIAL[denial?.guardrail ?? "cross_app_flow"];
  const ways = flow.violations.map(({ advice }) => advice).filter((advice) => advice !== "");
  const instead = alternatives.length > 0 ? [`You may use ${alternatives.join(" or ")} instead.`] : [];
  const last = lastResort(actionOf(verdict), flow);
  const otherwise = ways.length > 0 ? `Otherwise, ${last.charAt(0).toLowerCase()}${last.slice(1)}` : last;
  return [...instead, ...ways, otherwise].join(" ");
}
