/** Past events under a policy of one's choice, through the same code that judges and remembers live ones. */
import type { EntityChange, EntityKind, Flow, Source, Verdict } from "@headgate/schemas";
import { holdingViolations, quorumOf } from "../approvals/quorum.ts";
import { unreadablePolicy } from "../calls/access.ts";
import { recordAnswer } from "../calls/recording.ts";
import { flowOf } from "../calls/sending.ts";
import { verdictOf } from "../calls/verdict.ts";
import { dismissFinding } from "../lineage/dismissal.ts";
import { sessionHolder } from "../lineage/holder-ids.ts";
import { heldBy, holdersOf } from "../lineage/holders.ts";
import { highest, type Reading, sourceOf } from "../lineage/labels.ts";
import { rememberOutput } from "../lineage/outputs.ts";
import { clearSession, openSession } from "../lineage/sessions.ts";
import { recordPrompt } from "../provenance/recording.ts";
import { readingOf } from "../references/resolution.ts";
import { clearItem } from "../resources/stores.ts";
import { Draft } from "../state/draft.ts";
import type { State } from "../state/entities.ts";
import type { PolicyInForce } from "../state/in-force.ts";
import type { PastCall, PastEvent } from "./past.ts";

/** A replay's state holds one tenant's lineage and nothing else, so nothing in it is audited. */
const TENANT = "";
const event = { metadata: { tenant: TENANT, id: { sender: "", number: 0 }, keyId: null, traceparent: null } };

/** There a holder is its own key, as building and hashing keys would take a fifth of a replay's time. */
export class PastDraft extends Draft {
  constructor(state: State, { sequence, atMs, unconfirmedMs }: PastEvent) {
    const occasion = { event, sequence, atMs, unconfirmedMs, inputOffset: 0 };
    super(state, occasion);
  }

  protected override keyOf(_kind: EntityKind, holder: string): string {
    return holder;
  }
}

export const sessionKey = sessionHolder;

export type Terms = {
  readonly policy: PolicyInForce;
  readonly pinned: PolicyInForce | null;
  readonly mode: Verdict["mode"];
  /** With none, the exposure is worked out from the call's contents. */
  readonly assessment: PastCall["assessment"];
};

export function rejudge(call: PastCall, { policy, pinned, mode, assessment }: Terms, state: State): Verdict {
  const denial = call.denial === null ? unreadablePolicy(policy) : { guardrail: call.denial, message: "" };
  if (denial) return verdictOf(denial, null, mode);
  const sending = { use: call.use, assessment, contents: call.contents, references: referencesIn(call) };
  const flow = flowOf(sending, policy, pinned, new PastDraft(state, call));
  const isHeld = flow?.effect === "pending_confirmation" && mode === "enforce";
  return verdictOf(null, isHeld ? afterVotes(flow, call) : flow, mode);
}

/** People are taken to vote on a call as they did, whichever rule holds it. */
function afterVotes(flow: Flow, { approvals, isApprovalRefused }: PastCall): Flow {
  if (approvals >= quorumOf(holdingViolations(flow))) return { ...flow, effect: "pass" };
  return isApprovalRefused ? { ...flow, effect: "block" } : flow;
}

/** A rule asks only whether some reference has a label, so one reading can stand for them all. */
function referencesIn({ referenceLabels: labels, sequence, atMs }: PastCall): Reading[] {
  if (labels.length === 0) return [];
  return [readingOf({ tool: "an earlier result", route: "", ancestry: { labels, receipts: [] }, sequence, atMs })];
}

/** What a call could carry, newest first. */
export function lineageAt(call: PastCall, policy: PolicyInForce, state: State): Source[] {
  const held = heldBy(new PastDraft(state, call), holdersOf(call.use, policy), policy);
  return [...referencesIn(call), ...held].map((reading) => sourceOf(reading, highest(reading.classes)));
}

/** How an event changes lineage. `isAllowed` is for a call. */
export function relive(
  past: PastEvent,
  isAllowed: boolean,
  policy: PolicyInForce,
  state: State,
): readonly EntityChange[] {
  const draft = new PastDraft(state, past);
  if (past.kind === "call") recordAnswer(past, [], isAllowed, draft, policy);
  else if (past.kind === "output") rememberOutput(past, draft, policy);
  else if (past.kind === "prompt") recordPrompt(past, draft, policy);
  else if (past.kind === "unlabelling") clearItem(past, draft);
  else if (past.kind === "clear") clearSession(past.session, draft);
  else if (past.kind === "dismissal") dismissFinding({ ...past, reason: "" }, draft);
  else openSession(past.session, past.untilMs, draft);
  return draft.changes;
}
