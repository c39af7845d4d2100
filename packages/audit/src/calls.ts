/** Describes calls and outputs as audit events. */

import type { Flow, Masking, OutcomeOf, ToolUse, Verdict, Violation } from "@headgate/schemas";
import type { AuditEvent, CallAction, EventDetails, Severity } from "./event.ts";

const SOURCES_MAX = 5;

const SEVERITY: Readonly<Record<CallAction, Severity>> = {
  allow: "informational",
  warn: "low",
  monitor: "low",
  require_approval: "medium",
  block: "high",
};

/** The fields that say who called which tool. */
export function toolUseFields({ agent, session, user, tool, route, toolCallId, path }: ToolUse): Partial<AuditEvent> {
  return { agent, session_id: session, user, tool, route: route || null, tool_call_id: toolCallId || null, path };
}

/** The fields that say what the rules found and where the data was going. */
export function flowFields({ destination, violations }: Pick<Flow, "destination" | "violations">): Partial<AuditEvent> {
  return {
    rules: [...new Set(violations.map(({ ruleId }) => ruleId))],
    apps: destination.apps,
    exposure: destination.exposure,
    sources: sourcesOf(violations[0]),
  };
}

function sourcesOf(violation: Violation | undefined): AuditEvent["sources"] {
  return (violation?.sources ?? [])
    .slice(0, SOURCES_MAX)
    .map(({ tool, apps, classification, tags, isUntrusted, scope, sequence }) => ({
      tool,
      apps,
      classification,
      tags,
      untrusted: isUntrusted,
      scope,
      sequence,
    }));
}

function describeCall(action: CallAction, message: string, use: ToolUse | null, flow: Flow | null): EventDetails {
  return {
    kind: "call",
    action,
    message,
    severity: SEVERITY[action],
    refused: action === "block" || action === "require_approval",
    guardrail: flow && (flow.violations.length > 0 || flow.effect === "block") ? "cross_app_flow" : null,
    request_id: flow?.request?.id ?? flow?.approval?.requestId ?? null,
    ...(use && toolUseFields(use)),
    ...(flow && flowFields(flow)),
  };
}

function actionOf({ action, flow }: Verdict): CallAction {
  if (action === "pending_confirmation") return "require_approval";
  if (action !== "pass") return action;
  return flow?.effect === "log" ? "monitor" : "allow";
}

/** Describes a call that the decider judged. */
export function describeJudgedCall({ use, verdict }: OutcomeOf<"CallJudged">): EventDetails {
  const { denial, flow } = verdict;
  const found = denial?.message ?? flow?.message ?? "No rule concerns this call";
  // The message of a policy in monitor mode already says so. That of a tenant in monitor mode does not.
  const message = verdict.action === "monitor" ? `[monitor] went ahead despite: ${found}` : found;
  const details = describeCall(actionOf(verdict), message, use, flow);
  return denial ? { ...details, guardrail: denial.guardrail } : details;
}

/** A verdict that is in the log although its front did not receive it in time, with its audit event. */
export type LateVerdict = { readonly event: AuditEvent; readonly verdict: Verdict };

/**
 * Describes a call that a front answered without a verdict. The action is what the front told the agent, and the
 * findings are what the rules say of the call. A late verdict's findings take precedence, because it was judged at the
 * call's own position in the log.
 */
export function describeDegradedCall(
  answer: OutcomeOf<"DegradedAnswerRecorded">,
  late: LateVerdict | null,
): EventDetails {
  const { use, allowed, reason } = answer;
  const verdict = late && (hasFindings(late.verdict) || !answer.verdict) ? late.verdict : answer.verdict;
  const ruled = verdict ? actionOf(verdict) : "allow";
  const isAgainstPolicy = allowed && verdict?.allowed === false;
  const action = !allowed ? "block" : ruled === "monitor" ? "monitor" : "allow";
  const answered = isAgainstPolicy ? "Allowed against the policy," : allowed ? "Allowed" : "Blocked";
  const sentences = [
    `${action === "monitor" ? "[monitor] " : ""}${answered} with no decision: ${reason}`,
    verdict && objectionOf(verdict),
    late && `This replaces event ${late.event.id}, a verdict that the agent never heard`,
  ];
  const details = describeCall(action, sentences.filter(Boolean).join(". "), use, verdict?.flow ?? null);
  return {
    ...details,
    degraded: true,
    severity: isAgainstPolicy || ruled === "block" ? "high" : action === "monitor" ? "low" : "medium",
    guardrail: verdict?.denial?.guardrail ?? details.guardrail ?? null,
    // An allowed call that names a request reads as approved, and nobody approved this one.
    request_id: allowed ? null : (details.request_id ?? null),
    supersedes: late?.event.id ?? null,
  };
}

function hasFindings({ allowed, denial, flow }: Verdict): boolean {
  return !allowed || denial !== null || (flow?.violations.length ?? 0) > 0;
}

/**
 * Says why the policy objects to a call. The verdict's own message is not used, because it may say that a call was
 * blocked when it went ahead.
 */
function objectionOf({ denial, flow }: Verdict): string | null {
  if (denial) return `The ${denial.guardrail} check does not permit the call`;
  const [first] = flow?.violations ?? [];
  if (!first) return flow?.effect === "block" ? "The policy forbids a call that it cannot evaluate" : null;
  const objection =
    first.action === "block" ? "forbids" : first.action === "require_approval" ? "requires approval for" : "warns of";
  return `Rule '${first.ruleId}' ${objection} the call`;
}

/** Whether a front let a call go ahead in an outage, although the rules would have blocked or held it. */
export function isAllowedAgainstPolicy({ degraded, action, severity }: AuditEvent): boolean {
  return degraded && action === "allow" && severity === "high";
}

/** Describes an attempt to spend a capability. */
export function describeCapabilityUse({ id, use, refusal, flow }: OutcomeOf<"CapabilityJudged">): EventDetails {
  const found = flow?.effect === "log" ? "monitor" : flow?.effect === "warn" ? "warn" : "allow";
  const details = describeCall(refusal === null ? found : "block", refusal ?? "The capability was spent", use, flow);
  return { ...details, path: "cap_verify", target: id };
}

/** Describes an output that the recorder scanned. */
export function describeOutput({ use, tags, masking }: OutcomeOf<"OutputRecorded">): EventDetails {
  const masked = masking ? describeMasking(masking) : [];
  const action = tags.length > 0 ? "tagged" : masked.length > 0 ? "masked" : "recorded";
  const sentences = [
    tags.length > 0 ? `The output was tagged ${tags.join(", ")}` : "The output has no tags",
    masked.length > 0 && `Masked: ${masked.join(", ")}`,
    masking?.failure && `It could not be masked, as ${masking.failure}`,
  ];
  return {
    kind: "output",
    action,
    message: sentences.filter(Boolean).join(". "),
    severity: action !== "recorded" || masking?.failure ? "low" : "informational",
    tags,
    ...toolUseFields(use),
  };
}

function describeMasking({ values, findings, originalTags }: Masking): string[] {
  if (values === null) return findings.flatMap(({ tag, count }) => (count > 0 ? [`${tag} (${count})`] : []));
  const among = originalTags.length > 0 ? `, which held ${originalTags.join(", ")}` : "";
  return values > 0 ? [`all values (${values})${among}`] : [];
}
