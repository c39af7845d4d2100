/** What the audit says of calls and outputs. */
import type { Flow, OutcomeOf, ToolUse, Verdict, Violation } from "@headgate/schemas";
import type { AuditEvent, CallAction, Report, Severity } from "./event.ts";

const SOURCES_MAX = 5;

const SEVERITY: Readonly<Record<CallAction, Severity>> = {
  allow: "informational",
  warn: "low",
  monitor: "low",
  require_approval: "medium",
  block: "high",
};

export function whoAndWhat({ agent, session, user, tool, route, toolCallId, path }: ToolUse): Partial<AuditEvent> {
  return { agent, session_id: session, user, tool, route: route || null, tool_call_id: toolCallId || null, path };
}

export function findingsOf({ destination, violations }: Pick<Flow, "destination" | "violations">): Partial<AuditEvent> {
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

function callReport(action: CallAction, message: string, use: ToolUse | null, flow: Flow | null): Report {
  return {
    kind: "call",
    action,
    message,
    severity: SEVERITY[action],
    refused: action === "block" || action === "require_approval",
    guardrail: flow && (flow.violations.length > 0 || flow.effect === "block") ? "cross_app_flow" : null,
    request_id: flow?.request?.id ?? flow?.approval?.requestId ?? null,
    ...(use && whoAndWhat(use)),
    ...(flow && findingsOf(flow)),
  };
}

function actionOf({ action, flow }: Verdict): CallAction {
  if (action === "pending_confirmation") return "require_approval";
  if (action !== "pass") return action;
  return flow?.effect === "log" ? "monitor" : "allow";
}

export function judgedCall({ use, verdict }: OutcomeOf<"CallJudged">): Report {
  const { denial, flow } = verdict;
  const found = denial?.message ?? flow?.message ?? "No rule concerns this call";
  // A policy in monitor mode says so itself, and a tenant in monitor mode does not.
  const message = verdict.action === "monitor" ? `[monitor] went ahead despite: ${found}` : found;
  const report = callReport(actionOf(verdict), message, use, flow);
  return denial ? { ...report, guardrail: denial.guardrail } : report;
}

export function degradedCall({ use, allowed, reason }: OutcomeOf<"DegradedAnswerRecorded">): Report {
  const message = `${allowed ? "Allowed" : "Blocked"} with no decision: ${reason}`;
  return { ...callReport(allowed ? "allow" : "block", message, use, null), degraded: true, severity: "medium" };
}

export function presentedCapability({ id, use, refusal, flow }: OutcomeOf<"CapabilityJudged">): Report {
  const found = flow?.effect === "log" ? "monitor" : flow?.effect === "warn" ? "warn" : "allow";
  const report = callReport(refusal === null ? found : "block", refusal ?? "The capability was spent", use, flow);
  return { ...report, path: "cap_verify", target: id };
}

export function recordedOutput({ use, tags }: OutcomeOf<"OutputRecorded">): Report {
  const isTagged = tags.length > 0;
  return {
    kind: "output",
    action: isTagged ? "tagged" : "recorded",
    message: isTagged ? `The output was tagged ${tags.join(", ")}` : "The output has no tags",
    severity: isTagged ? "low" : "informational",
    tags,
    ...whoAndWhat(use),
  };
}
