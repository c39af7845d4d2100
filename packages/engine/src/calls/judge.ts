/**
 * Judges one call against a policy and the labels that its session has. The file reads from the top down, and changes
 * no state. Live calls, a front's answers in an outage, capabilities, replays and simulations are all judged here.
 */

import {
  allConditionsOf,
  assessUnder,
  type CallContents,
  type CompiledPolicy,
  conjunctionOf,
  hasSource,
  isOnOrigin,
  memoize,
  type Policy,
  type PolicyInForce,
  RULE_ACTIONS,
  type Rule,
  TOO_MANY_ITEMS,
  type ToolPolicy,
  UNREAD,
  UNSCANNED_TAG,
} from "@headgate/policy";
import type {
  ArgumentFindings,
  ArgumentOrigin,
  Assessment,
  Denial,
  Destination,
  ToolUse,
  Verdict,
  Violation,
} from "@headgate/schemas";
import { isLabelled } from "../labels.ts";
import { stateLimits } from "../limits.ts";
import { createFact } from "../lineage/facts.ts";
import { classSet, type LabelledFact, labelFact, readLineage, toSource } from "../lineage/labelled-facts.ts";
import { ownersOf } from "../lineage/owners.ts";
import { sessionOrigins } from "../provenance/recording.ts";
import { Tracer } from "../provenance/tracing.ts";
import { labelsSentBy } from "../resources/access.ts";
import type { TenantState } from "../state/entities.ts";
import { findingMessage, monitorMessage } from "./messages.ts";
import type { Action, Evaluation, Judgement } from "./verdict.ts";

/** What rules need to know of a call. A stored `Call`, a `Capability` and a replay's `PastCall` all have this shape. */
export type CallToJudge = {
  readonly use: ToolUse;
  readonly assessment: Assessment | null;
  /** The assessment under the policy of the call's mandate. */
  readonly pinnedAssessment?: Assessment | null;
  /** A replay gives the contents, which are read if no assessment fits. The decider cannot open them. */
  readonly contents?: CallContents;
};

/** What a call is judged with, besides the tenant's state. */
type JudgingContext = {
  readonly policy: PolicyInForce;
  /** The policy of the call's mandate, where that is not today's. */
  readonly pinned?: PolicyInForce | null;
  readonly tenantMode: Verdict["mode"];
  /** Why the call may not be made whatever its session has read, if authorisation has found a reason. */
  readonly denial: Denial | null;
  /** The references in the call's arguments, newest first. */
  readonly references?: readonly LabelledFact[];
  /** Gives the facts that the call could carry, newest first, in place of its session's and its principal's. */
  readonly lineage?: () => readonly LabelledFact[];
  /** Allows, blocks or holds a call that requires approval. Without this, the call still requires it. */
  readonly resolveApproval?: (evaluation: Evaluation) => Evaluation;
  /** Why the decider cannot be reached, if a front is judging by itself. It then knows no lineage and no origins. */
  readonly outage?: string;
};

export function judgeCall(call: CallToJudge, context: JudgingContext, state: TenantState): Judgement {
  const { policy, pinned, tenantMode, denial, resolveApproval, outage } = context;
  if (denial) return denied(denial, tenantMode);

  let evaluation = evaluatePolicy(call, policy, context, state);
  if (pinned) {
    const underPinned = evaluatePolicy({ ...call, assessment: call.pinnedAssessment ?? null }, pinned, context, state);
    evaluation = stricter(evaluation, underPinned);
  }

  const isEnforced = tenantMode === "enforce";
  if (evaluation?.isEnforced && evaluation.action === "require_approval") {
    if (outage !== undefined) evaluation = blockedBecause(`No approval can be asked for: ${outage}`, evaluation);
    else if (isEnforced && resolveApproval) evaluation = resolveApproval(evaluation);
  }
  return { action: evaluation?.isEnforced ? evaluation.action : "allow", isEnforced, tenantMode, denial, evaluation };
}

/** Monitor mode lifts these denials only. What a mandate or a reference forbids is forbidden in every mode. */
const MONITORED: readonly Denial["guardrail"][] = ["agent_identity", "rbac_guard", "cross_app_flow"];

/** The judgement of a call that is refused before any rule is looked at. */
export function denied(denial: Denial, tenantMode: Verdict["mode"]): Judgement {
  const isEnforced = tenantMode === "enforce" || !MONITORED.includes(denial.guardrail);
  return { action: "block", isEnforced, tenantMode, denial, evaluation: null };
}

/** Blocks a call that required approval, and adds the reason to its message. */
export function blockedBecause(reason: string, evaluation: Evaluation): Evaluation {
  return { ...evaluation, action: "block", message: `${evaluation.message}. ${reason}` };
}

/** Evaluates a call under one policy. Null if no rule concerns the call. */
function evaluatePolicy(
  call: CallToJudge,
  inForce: PolicyInForce,
  context: JudgingContext,
  state: TenantState,
): Evaluation | null {
  const { active: policy, version } = inForce;
  if (!policy) return null;
  const { use } = call;
  const { references, lineage, outage } = context;
  const matched = matchRules(use, assessUnder(call, call.contents ?? UNREAD, policy, version), policy);

  const unknownBecause = outage ?? (lineage ? null : whyNoSession(use, inForce));
  if (unknownBecause === null) {
    if (matched.rules.length === 0) return null;
    const facts = lineage ? lineage() : readLineage(state, ownersOf(use, inForce), inForce);
    return evaluateRules(use, matched, references?.length ? [...references, ...facts] : facts, policy, state);
  }

  // Nobody knows what the session has read, and nothing that this call reads could be remembered.
  const blocks = failsClosed(policy.policy);
  if (matched.rules.length === 0 && !(blocks && matched.toolPolicy.isRead)) return null;
  // A rule that needs no earlier read still fires, unless it needs origins that a front does not have.
  const rules = matched.rules.filter((rule) => outage === undefined || !allConditionsOf(rule).some(isOnOrigin));
  const evaluation = evaluateRules(use, { ...matched, rules }, [], policy, state);
  if (!blocks && evaluation.violations.length > 0) return evaluation;
  const message = blocks
    ? `Cross-app flow state unavailable and the policy is fail-closed: ${unknownBecause}`
    : `Cross-app flow not evaluated: ${unknownBecause}`;
  return {
    ...evaluation,
    action: blocks ? "block" : "allow",
    message,
    violations: [],
    unevaluatedBecause: unknownBecause,
  };
}

/** Whether the policy blocks a call whose lineage cannot be known. */
export function failsClosed({ fail_closed, mode }: Policy): boolean {
  return fail_closed && mode === "enforce";
}

/**
 * Whether a call or an output names no session, and nothing can stand in for one. Where the policy fails closed, a
 * user's principal cannot, because it forgets a read after an hour. With `principal_scope: agent` the policy has chosen
 * to accept that.
 */
export function lacksSession(use: ToolUse, policy: PolicyInForce): boolean {
  if (use.session !== null) return false;
  const { saved } = policy;
  if (saved?.principal_scope === "agent_user" && failsClosed(saved)) return true;
  return ownersOf(use, policy).principal === null;
}

function whyNoSession(use: ToolUse, policy: PolicyInForce): string | null {
  if (!lacksSession(use, policy)) return null;
  return `the call has no session_id${ownersOf(use, policy).principal === null ? " and no principal" : ""}`;
}

/** The rules that a call could violate, going by the call alone. */
type MatchedRules = {
  /** The rules whose destination matches, and whose conditions on the arguments hold. */
  readonly rules: readonly Rule[];
  readonly destination: Destination;
  readonly toolPolicy: ToolPolicy;
  readonly findings: ArgumentFindings | null;
};

export function matchRules(
  { tool, route }: ToolUse,
  { exposure, findings }: Assessment,
  policy: CompiledPolicy,
): MatchedRules {
  const toolPolicy = policy.forTool(tool, route);
  const destination = { tool, apps: toolPolicy.apps, exposure };
  const byDestination = toolPolicy.rulesFor(exposure);
  if (!findings) return { rules: byDestination, destination, toolPolicy, findings };
  const rules = byDestination.filter(
    (rule) => !toolPolicy.guardOf(rule) || findings.candidateRules.some(({ ruleId }) => ruleId === rule.id),
  );
  const writesTooManyItems = toolPolicy.selectors.items.some(
    ({ use, itemNames }) =>
      use === "writes" &&
      findings.names.some(({ entryDigest, gap }) => entryDigest === itemNames.entryDigest && gap === "too_many"),
  );
  if (writesTooManyItems) rules.push(TOO_MANY_ITEMS);
  return { rules, destination, toolPolicy, findings };
}

/**
 * Tests the matched rules against the facts that the call could carry, which are given newest first. The violations are
 * listed strongest first, and in policy order among equals.
 */
export function evaluateRules(
  use: ToolUse,
  matched: MatchedRules,
  lineage: readonly LabelledFact[],
  policy: CompiledPolicy,
  state: TenantState,
): Evaluation {
  const { destination, toolPolicy, findings } = matched;
  const origins = findings?.traced.length && use.session !== null ? sessionOrigins(use.session, state) : undefined;
  const tracer = findings && new Tracer(findings.traced, origins, lineage, policy);
  const sent = findings && factOfSentData(use, toolPolicy, findings, policy, state);
  const facts = sent ? [sent, ...lineage] : lineage;

  const violations: Violation[] = [];
  for (const prepared of strongestFirst(matched.rules.map(prepareRule))) {
    const sources = findSources(prepared, facts);
    if (!sources) continue;
    const offending = tracer ? findOffendingOrigins(prepared.rule, matched, tracer) : [];
    if (!offending) continue;
    const { action } = prepared;
    const isShown = violations.length < stateLimits.violationsWithSourcesMax;
    const isAdvised = violations.length < stateLimits.violationsWithAdviceMax && action !== "warn";
    violations.push({
      ruleId: prepared.id,
      action,
      description: prepared.description,
      ruleMessage: prepared.message,
      safeAlternatives: prepared.safeAlternatives,
      minApprovals: prepared.minApprovals,
      approvalTtlSeconds: prepared.approvalTtlSeconds,
      sources: sources.slice(0, isShown ? stateLimits.sourcesShownMax : 0).map((fact) => toSource(fact)),
      sourceCount: sources.length,
      origins: isShown ? offending : [],
      advice: isAdvised ? toolPolicy.adviceFor(prepared.rule, destination.exposure) : "",
    });
  }

  const [top] = violations;
  const isEnforced = policy.policy.mode === "enforce";
  const describe = isEnforced ? findingMessage : monitorMessage;
  return {
    action: top?.action ?? "allow",
    isEnforced,
    message: top ? describe(top, destination) : "No cross-app flow rule violated",
    destination,
    violations,
    unevaluatedBecause: null,
    request: null,
    approval: null,
  };
}

/** What a call shares, forwards or attaches is judged as if the session had read it. */
function factOfSentData(
  use: ToolUse,
  { selectors }: ToolPolicy,
  findings: ArgumentFindings,
  policy: CompiledPolicy,
  state: TenantState,
): LabelledFact | null {
  const labels = labelsSentBy(selectors, findings, state);
  if (!isLabelled(labels)) return null;
  const fact = createFact(use, { evidence: "authorized", labels }, policy, { sequence: 0, atMs: state.atMs });
  return labelFact(fact, "call", policy);
}

/** The facts that make a rule fire. Null if it needs a source or an untrusted read, and there is none. */
function findSources(
  rule: ReturnType<typeof prepareRule>,
  facts: readonly LabelledFact[],
): readonly LabelledFact[] | null {
  const sources = rule.isSource ? facts.filter(rule.isSource) : [];
  if (rule.isSource && sources.length === 0) return null;
  if (!rule.isAfterUntrusted) return sources;
  // What a call only passes on has not reached the model, so it cannot have steered it.
  const untrusted = facts.filter(({ labels, scope }) => labels.isUntrusted && scope !== "call");
  return untrusted.length > 0 ? [...new Set([...sources, ...untrusted])] : null;
}

/** The arguments whose origins make a rule fire. Null if their origins show that it does not. */
function findOffendingOrigins(
  rule: Rule,
  { toolPolicy, findings }: MatchedRules,
  tracer: Tracer,
): ArgumentOrigin[] | null {
  const guard = toolPolicy.guardOf(rule);
  if (!guard) return [];
  const offending = new Map<string, ArgumentOrigin>();
  for (const condition of conjunctionOf(guard.when).onOrigins) {
    const origins = tracer.mayMeet(condition);
    if (origins.length === 0) return null;
    for (const each of origins) offending.set(each.param, each);
  }
  for (const position of findings?.candidateRules.find(({ ruleId }) => ruleId === rule.id)?.exceptions ?? []) {
    const conditions = conjunctionOf(guard.unless[position]?.when ?? []).onOrigins;
    if (conditions.every((condition) => tracer.mustHold(condition))) return null;
    for (const condition of conditions) for (const each of tracer.mayFail(condition)) offending.set(each.param, each);
  }
  return [...offending.values()];
}

/** Copies a rule into one fixed shape. Parsed rules differ in their optional fields, which makes them slow to read. */
const prepareRule = memoize((rule: Rule) => ({
  rule,
  id: rule.id,
  action: rule.action,
  description: rule.description ?? "",
  message: rule.message ?? "",
  safeAlternatives: rule.safe_alternatives ?? [],
  minApprovals: rule.min_approvals,
  approvalTtlSeconds: rule.approval_ttl_seconds,
  isAfterUntrusted: rule.after === "untrusted",
  /** Null for a rule that has no source. */
  isSource: rule.after === undefined || hasSource(rule) ? compileSource(rule.source) : null,
}));

/** Turns a rule's `source` into a test of one fact. An output that has not been scanned yet counts as every tag. */
function compileSource(source: Rule["source"]): (fact: LabelledFact) => boolean {
  const { apps, classifications, min_classification, tags, reference_labels: referenceLabels } = source;
  if (referenceLabels?.length)
    return ({ scope, labels }) => scope === "reference" && labels.tags.some((tag) => referenceLabels.includes(tag));
  // Negating a class's bit gives that bit and all above it.
  const listedClasses = classSet(classifications) | -classSet([min_classification]);
  const isAnyLabel = listedClasses === 0 && tags.length === 0;
  const [listedApps, listedTags] = [new Set(apps), new Set(tags)];
  return ({ scope, labels, classes }) =>
    scope !== "reference" &&
    (listedApps.size === 0 || labels.apps.some((app) => listedApps.has(app))) &&
    (isAnyLabel ||
      (classes & listedClasses) !== 0 ||
      (listedTags.size > 0 && labels.tags.some((tag) => tag === UNSCANNED_TAG || listedTags.has(tag))));
}

const ACTIONS_STRONGEST_FIRST: readonly Action[] = [...RULE_ACTIONS.toReversed(), "allow"];

/** A stable sort by action. One pass for each action costs less than a general sort. */
function strongestFirst<Item extends { readonly action: Action }>(items: readonly Item[]): readonly Item[] {
  if (items.length < 2) return items;
  const sorted: Item[] = [];
  for (const action of ACTIONS_STRONGEST_FIRST) for (const item of items) if (item.action === action) sorted.push(item);
  return sorted;
}

/**
 * The stricter of one call's evaluations under two policies. If they are equally strict, the result has the violations
 * of both, so that an approval must cover both.
 */
function stricter(first: Evaluation | null, second: Evaluation | null): Evaluation | null {
  if (!first || !second) return first ?? second;
  const lead = strictness(second) - strictness(first);
  if (lead !== 0) return lead > 0 ? second : first;
  const others = second.violations.filter(({ ruleId, action, minApprovals }) =>
    first.violations.every(
      (each) => each.ruleId !== ruleId || each.action !== action || each.minApprovals < minApprovals,
    ),
  );
  const violations = strongestFirst([...first.violations, ...others]).map((violation, rank) => {
    if (rank < stateLimits.violationsWithAdviceMax) return violation;
    const isShown = rank < stateLimits.violationsWithSourcesMax;
    return { ...violation, advice: "", ...(!isShown && { sources: [], origins: [] }) };
  });
  // Two policies that only monitor are equally strict, so their actions may differ.
  return {
    ...(violations[0]?.action === second.action && second.action !== first.action ? second : first),
    violations,
  };
}

/** A violation that is only monitored is stricter than none, and less strict than any that is enforced. */
function strictness({ action, isEnforced }: Evaluation): number {
  if (action === "allow") return 0;
  return isEnforced ? 2 + RULE_ACTIONS.indexOf(action) : 1;
}
