/** Judges and applies past events under a policy of one's choice, with the same code that handles live ones. */

import type { PolicyInForce } from "@headgate/policy";
import type { Assessment, EntityChange, EntityKind, Source, Verdict } from "@headgate/schemas";
import { holdingViolations, quorumOf } from "../approvals/quorum.ts";
import { unreadablePolicy } from "../calls/access.ts";
import { recordCall } from "../calls/decide-call.ts";
import { judgeCall } from "../calls/judge.ts";
import { type Evaluation, toVerdict } from "../calls/verdict.ts";
import { dismissFinding } from "../lineage/dismissal.ts";
import { type LabelledFact, readLineage, toSource } from "../lineage/labelled-facts.ts";
import { rememberOutput } from "../lineage/outputs.ts";
import { ownersOf } from "../lineage/owners.ts";
import { clearSession, openSession } from "../lineage/sessions.ts";
import { recordPrompt } from "../provenance/recording.ts";
import { factOfReference } from "../references/references.ts";
import { clearItem } from "../resources/stores.ts";
import { Draft } from "../state/draft.ts";
import type { State } from "../state/entities.ts";
import type { PastCall, PastEvent } from "./past.ts";

/** A replay's state has one tenant's lineage and no `Tenant` entity, so nothing in it is audited. */
const event = { metadata: { tenant: "", id: { sender: "", number: 0 }, keyId: null, traceparent: null } };

/** A draft over a replay's state. There an entity's id is its key, as full keys would take a fifth of the time. */
export class PastDraft extends Draft {
  constructor(state: State, { sequence, atMs, unconfirmedMs }: PastEvent) {
    super(state, { event, sequence, atMs, unconfirmedMs, inputOffset: 0 });
  }

  protected override keyOf(_kind: EntityKind, id: string): string {
    return id;
  }
}

/** The policies and the tenant's mode under which a past call is judged again. */
export type ReplayContext = {
  readonly policy: PolicyInForce;
  readonly pinned: PolicyInForce | null;
  readonly mode: Verdict["mode"];
  /** An assessment that fits `policy`. With none, one is made from the call's contents. */
  readonly assessment: Assessment | null;
};

/** The verdict that a past call would have had. It changes nothing. */
export function rejudgeCall(
  call: PastCall,
  { policy, pinned, mode, assessment }: ReplayContext,
  state: State,
): Verdict {
  const denial = call.denial === null ? unreadablePolicy(policy) : { guardrail: call.denial, message: "" };
  const resolveApproval = (evaluation: Evaluation) => withPastVotes(evaluation, call);
  const context = { policy, pinned, tenantMode: mode, denial, references: referencesIn(call), resolveApproval };
  const { use, contents } = call;
  return toVerdict(judgeCall({ use, assessment, contents }, context, new PastDraft(state, call)));
}

/** People are assumed to vote on a call as they did, whichever rule holds it. */
function withPastVotes(evaluation: Evaluation, { approvals, isApprovalRefused }: PastCall): Evaluation {
  if (approvals >= quorumOf(holdingViolations(evaluation))) return { ...evaluation, action: "allow" };
  return isApprovalRefused ? { ...evaluation, action: "block" } : evaluation;
}

/** A rule asks only whether some reference has a label, so one fact can stand for them all. */
function referencesIn({ referenceLabels: labels, sequence, atMs }: PastCall): LabelledFact[] {
  if (labels.length === 0) return [];
  const ancestry = { labels, receipts: [] };
  return [factOfReference({ tool: "an earlier result", route: "", ancestry, sequence, atMs })];
}

/** What a past call could carry, newest first. */
export function lineageAt(call: PastCall, policy: PolicyInForce, state: State): Source[] {
  const facts = readLineage(new PastDraft(state, call), ownersOf(call.use, policy), policy);
  return [...referencesIn(call), ...facts].map((fact) => toSource(fact));
}

/** The changes that a past event makes to lineage, origins and stored items. `isAllowed` matters only for a call. */
export function applyPastEvent(
  past: PastEvent,
  isAllowed: boolean,
  policy: PolicyInForce,
  state: State,
): readonly EntityChange[] {
  const draft = new PastDraft(state, past);
  if (past.kind === "call") recordCall(past, [], isAllowed, draft, policy);
  else if (past.kind === "output") rememberOutput(past, draft, policy);
  else if (past.kind === "prompt") recordPrompt(past, draft, policy);
  else if (past.kind === "unlabelling") clearItem(past, draft);
  else if (past.kind === "clear") clearSession(past.session, draft);
  else if (past.kind === "dismissal") dismissFinding({ ...past, reason: "" }, draft);
  else openSession(past.session, past.untilMs, draft);
  return draft.changes;
}
