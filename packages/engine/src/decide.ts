/** Decides one event: drops it if it is a repeat, checks its key, and passes it to the function for its kind. */

import type { PolicyInForce } from "@headgate/policy";
import type { EntityChange, EventBody, Outcome } from "@headgate/schemas";
import { registerAgent, removeAgent, updateAgent } from "./admin/agents.ts";
import { audited } from "./admin/audit.ts";
import { savePolicy, staleChange } from "./admin/policies.ts";
import { promoteShadow, setShadow } from "./admin/shadow.ts";
import { endSignIns, setSignInProvider, signInKey, signInPerson } from "./admin/sign-ins.ts";
import { adjustSink, setSink } from "./admin/sinks.ts";
import { createKey, createTenant, revokeKey, setTenantMode } from "./admin/tenants.ts";
import { setUpstream } from "./admin/upstreams.ts";
import { castVote, expireRequest } from "./approvals/votes.ts";
import { blockedByError, decideCall, recordDegraded } from "./calls/decide-call.ts";
import { dismissFinding } from "./lineage/dismissal.ts";
import { recordOverdue, recordScan } from "./lineage/outputs.ts";
import { clearSession, showSession } from "./lineage/sessions.ts";
import { issueMandate, revokeMandate } from "./mandates/mandates.ts";
import { endRun, inspectRun, startRun } from "./mandates/runs.ts";
import { recordPrompt } from "./provenance/recording.ts";
import { clearItem } from "./resources/stores.ts";
import { Draft, type Input, rejected } from "./state/draft.ts";
import type { State } from "./state/entities.ts";
import { policyInForce } from "./state/in-force.ts";
import { markSeen, wasSeen } from "./state/seen.ts";
import { revokeCapability, spendCapability } from "./tokens/capabilities.ts";
import { addSigningKey, issueAgentToken, revokeInstance, setIdentityProvider } from "./tokens/identities.ts";

/** The version of the engine's behaviour. Raise it whenever the same history could give another decision. */
export const ENGINE_VERSION = 2;

/** What the engine makes of one event. The decider adds a place in the log to make the stored decision. */
export type DecideResult = {
  readonly outcome: Outcome;
  readonly changes: readonly EntityChange[];
  /** The version of the policy that was in force when the event arrived. */
  readonly policyVersion: number;
  /** What went wrong inside the engine, for the caller to log. */
  readonly error?: unknown;
};

/** These events report what an agent has already been given, so they count even if their key has been revoked since. */
const REPORTS: ReadonlySet<EventBody["kind"]> = new Set(["CallDegraded", "OutputScanned", "OutputOverdue"]);

/**
 * The outcome of a late call. Its front has answered by itself or given up, so a verdict could contradict what
 * happened.
 */
const EXPIRED: Outcome = { kind: "CallExpired" };

/** When the event's front stops waiting for it, or null if the event takes effect however late it is. */
export function deadlineOf(body: EventBody): number | null {
  if (body.kind === "CallRequested") return body.call.deadlineMs;
  return body.kind === "CapabilityPresented" ? body.deadlineMs : null;
}

/** Decides an event against the state, which it does not change. Null means that the event was decided before. */
export function decide(input: Input, state: State): DecideResult | null {
  const { metadata, body } = input.event;
  const draft = new Draft(state, input);
  if (wasSeen(draft, metadata.id)) return null;
  markSeen(draft, metadata.id);
  const onlySeen = [...draft.changes];
  let policyVersion = 0;
  try {
    const policy = policyInForce(draft);
    policyVersion = policy.version;
    const outcome = input.isPastDeadline ? EXPIRED : dispatch(body, draft, policy);
    return { outcome, changes: outcome.kind === "Rejected" ? onlySeen : draft.changes, policyVersion };
  } catch (error) {
    const outcome =
      body.kind === "CallRequested"
        ? blockedByError(body.call)
        : rejected("engine_error", "An internal error occurred");
    return { outcome, changes: onlySeen, policyVersion, error };
  }
}

function dispatch(body: EventBody, draft: Draft, policy: PolicyInForce): Outcome {
  const { metadata } = draft;
  // Skip the key check: this event creates its own key.
  if (body.kind === "PersonSignedIn") return signInPerson(body, draft);
  if (
    metadata.keyId !== null &&
    !REPORTS.has(body.kind) &&
    draft.read("ApiKey", metadata.keyId)?.revokedAtMs !== null
  ) {
    return rejected("key_revoked", "This API key has been revoked");
  }
  switch (body.kind) {
    case "CallRequested":
      return decideCall(body.call, draft, policy);
    case "CallDegraded":
      return recordDegraded(body, draft, policy);
    case "OutputScanned":
      return recordScan(body, draft, policy);
    case "OutputOverdue":
      return recordOverdue(body, draft, policy);
    case "PromptGiven":
      return recordPrompt(body, draft, policy);
    case "ItemCleared":
      return clearItem(body, draft);
    case "SessionInspected":
      return showSession(body.session, draft, policy);
    case "SessionCleared":
      return clearSession(body.session, draft);
    case "Probed":
      return { kind: "NothingChanged" };
    case "PolicySaved":
      return staleChange(body.ifVersion, draft) ?? savePolicy(body.document, body.restoredFrom, draft);
    case "PolicyDeleted":
      return staleChange(body.ifVersion, draft) ?? savePolicy(null, null, draft);
    case "ShadowSet":
      return setShadow(body, draft);
    case "ShadowPromoted":
      return promoteShadow(body, draft);
    case "ActionTaken":
      return audited(draft, { action: body.action, target: body.target, detail: body.detail });
    case "AgentRegistered":
      return registerAgent(body, draft);
    case "AgentUpdated":
      return updateAgent(body, draft);
    case "AgentRemoved":
      return removeAgent(body.agent, draft);
    case "TenantCreated":
      return createTenant(body, draft);
    case "TenantModeSet":
      return setTenantMode(body, draft);
    case "KeyCreated":
      return createKey(body.key, draft);
    case "KeyRevoked":
      return revokeKey(body.keyId, draft);
    case "ActionRefused":
      return audited(draft, { action: body.action, target: body.target, detail: body.reason, refused: true });
    case "LossAccepted":
      return audited(draft, { action: "log.accept-loss", target: body.file, detail: body.detail });
    case "VoteCast":
      return castVote(body, draft);
    case "RequestOverdue":
      return expireRequest(body.requestId, draft);
    case "FindingDismissed":
      return dismissFinding(body, draft);
    case "SigningKeyPublished":
      return addSigningKey(body, draft);
    case "IdentityProviderSet":
      return setIdentityProvider(body, draft);
    case "SignInProviderSet":
      return setSignInProvider(body, draft);
    case "KeySignedIn":
      return signInKey(body, draft);
    case "SignInsEnded":
      return endSignIns(body, draft);
    case "AgentTokenRequested":
      return issueAgentToken(body, draft);
    case "InstanceRevoked":
      return revokeInstance(body, draft);
    case "CapabilityPresented":
      return spendCapability(body, draft, policy);
    case "CapabilityRevoked":
      return revokeCapability(body, draft);
    case "UpstreamSet":
      return setUpstream(body, draft);
    case "SinkSet":
      return setSink(body, draft);
    case "SinkAdjusted":
      return adjustSink(body, draft);
    case "MandateIssued":
      return issueMandate(body, draft, policy);
    case "MandateRevoked":
      return revokeMandate(body, draft);
    case "RunRequested":
      return startRun(body, draft);
    case "RunEnded":
      return endRun(body, draft);
    case "RunInspected":
      return inspectRun(body, draft);
  }
}
