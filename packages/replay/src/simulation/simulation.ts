import {
  assessmentOfAnswered,
  assessmentTermsOf,
  assessUnder,
  confirmedMsAt,
  type Judged,
  judgedOf,
  letsThrough,
  lineageAt,
  NO_POLICY,
  type PastCall,
  type PastEvent,
  type PastOutput,
  type PolicyInForce,
  policyFor,
  putInForce,
  type Remasked,
  rejudge,
  remask,
  type Terms,
} from "@headgate/engine";
import type { Policy } from "@headgate/policy";
import type { Source, Verdict } from "@headgate/schemas";
import { type Gap, UnreadableArguments } from "../history/entries.ts";
import {
  ITEM_LIFETIME_MS_MAX,
  itemLifetimeMsOf,
  LIFETIME_MS_MAX,
  lifetimeMsOf,
  RecordedPolicies,
} from "../history/policies.ts";
import { replayLimits } from "../limits.ts";
import { Lineages } from "../lineages.ts";
import type { Cause } from "../lingering.ts";
import { Links } from "./output-matcher.ts";

/** No recorded policy has this version, and 0 is that of no policy. */
const CANDIDATE_VERSION = -1;

export type Doubt = Cause | "degraded" | "policy_not_kept";

/** A call that cannot be judged keeps its recorded answer. */
export type Rejudged = Judged &
  ({ readonly verdict: Verdict; readonly doubt: null } | { readonly verdict: null; readonly doubt: Doubt });

/** `dropped` is an output that there would not have been. */
export type Recording = "recorded" | "dropped" | "masking_assumed";

/** One history as it would have gone under a candidate, or with none under the policies that were in force. */
export class Counterfactual {
  readonly #candidate: PolicyInForce | null;
  readonly #isEnforced: boolean;
  readonly #recorded: RecordedPolicies;
  readonly #lineages = new Lineages();
  readonly #links = new Links();
  readonly #aimsAlike = new WeakMap<Policy, boolean>();
  /** At the latest call. An output's record does not say. */
  #wasTenantEnforcing = true;

  /** `isEnforced` sets aside the monitor mode of the candidate and of the tenant, and flow control being off. */
  constructor(candidate: Policy | null, isEnforced: boolean, recorded = new RecordedPolicies()) {
    this.#candidate =
      candidate && putInForce(isEnforced ? { ...candidate, mode: "enforce" } : candidate, CANDIDATE_VERSION);
    this.#isEnforced = isEnforced && candidate !== null;
    this.#recorded = recorded;
  }

  policyAt({ policyVersion }: Pick<PastEvent, "policyVersion">): PolicyInForce {
    return this.#candidate ?? this.#recorded.at(policyVersion) ?? NO_POLICY;
  }

  noteGap({ atMs, lifetimeMs, itemLifetimeMs }: Gap): void {
    const candidate = this.#candidate?.saved;
    if (candidate) this.#lineages.doubts.noteGap(atMs, lifetimeMsOf(candidate), itemLifetimeMsOf(candidate));
    else this.#lineages.doubts.noteGap(atMs, lifetimeMs, itemLifetimeMs);
  }

  /** It changes nothing: `recordCall` comes next. */
  judge(call: PastCall): Rejudged {
    if (call.isDegraded) return unjudged(call, "degraded");
    const terms = this.#termsFor(call);
    if (!terms) return unjudged(call, "policy_not_kept");
    const atMs = confirmedMsAt(call);
    const state = this.#lineages.stateAt(atMs);
    const version = terms.pinned ? null : terms.policy.version;
    let doubt: Cause | null = null;
    // A policy that could not be read, or an error under it, says nothing of another policy.
    const asked = this.#candidate && call.denial === "cross_app_flow" ? { ...call, denial: null } : call;
    try {
      const verdict = rejudge(asked, terms, (key) => {
        doubt ??= this.#lineages.doubts.causeOf(key, atMs, version);
        return state(key);
      });
      if (doubt) return unjudged(call, doubt);
      const { action, rules } = judgedOf(verdict);
      return { action, rules, verdict, doubt: null };
    } catch (error) {
      if (error instanceof UnreadableArguments) return unjudged(call, error.doubt);
      throw error;
    }
  }

  lineageAt(call: PastCall): Source[] {
    return lineageAt(call, this.policyAt(call), this.#lineages.stateAt(confirmedMsAt(call)));
  }

  recordCall(call: PastCall, { action }: Judged): void {
    const policy = this.#switched(call, this.#foldingPolicyAt(call));
    const isAllowed = letsThrough(action);
    if (!call.isDegraded) this.#wasTenantEnforcing = call.tenantMode === "enforce" && !call.flowControlOff;
    this.#links.noteCall(call, isAllowed, Math.min(lifetimeMsOf(policy.saved), replayLimits.outputAwaitedMs));
    // A call on which the engine failed changed nothing.
    if (!this.#candidate && call.denial === "cross_app_flow" && policy.errors.length === 0) return;
    try {
      this.#lineages.fold(this.#asRecordedUnder(policy, call), isAllowed, policy);
    } catch (error) {
      if (!(error instanceof UnreadableArguments)) throw error;
      this.#lineages.fold(
        { ...call, contents: { ...call.contents, arguments: null, resource: () => undefined } },
        isAllowed,
        policy,
        error.doubt,
      );
    }
  }

  record(event: Exclude<PastEvent, PastCall>): Recording {
    if (event.kind === "output" && this.#links.isUndone(event)) return "dropped";
    const remasked = event.kind === "output" ? this.#remasked(event) : null;
    this.#lineages.fold(remasked?.output ?? event, true, this.#foldingPolicyAt(event));
    return remasked?.isAssumed ? "masking_assumed" : "recorded";
  }

  /** Null with no candidate, as the recorded policies masked what they did. */
  #remasked(output: PastOutput): Remasked | null {
    if (!this.#candidate) return null;
    const masks = this.#candidate.saved?.mode === "enforce" && (this.#isEnforced || this.#wasTenantEnforcing);
    return remask(output, masks ? this.#candidate : null, this.#lineages.stateAt(confirmedMsAt(output)));
  }

  /** The call with the assessment by which it is recorded, where that does not come from reading it afresh. */
  #asRecordedUnder(policy: PolicyInForce, call: PastCall): PastCall {
    // Only an findings is of use to what a call leaves behind.
    if (this.#candidate) return call.assessment?.findings ? { ...call, assessment: this.#carriedOver(call) } : call;
    if (call.assessedVersion === undefined) return call;
    // The decider had only what the front had found under its older policy.
    const { active, version } = this.#recorded.at(call.assessedVersion) ?? NO_POLICY;
    const assessment = active && assessUnder(call, call.contents, active, version);
    return { ...call, assessment: assessmentOfAnswered({ use: call.use, assessment }, policy) };
  }

  /** Without its policy, nobody knows what an event left in which lineage, or for how long. */
  #foldingPolicyAt(event: PastEvent): PolicyInForce {
    const policy = this.policyAt(event);
    if (policy === NO_POLICY && event.policyVersion !== 0)
      this.#lineages.doubts.noteGap(event.atMs, LIFETIME_MS_MAX, ITEM_LIFETIME_MS_MAX);
    return policy;
  }

  /** A candidate takes the place of a mandate's pinned policy too, as if it had been in force all along. */
  #termsFor(call: PastCall): Terms | null {
    const mode = this.#isEnforced ? "enforce" : call.tenantMode;
    if (this.#candidate)
      return { policy: this.#switched(call, this.#candidate), pinned: null, mode, assessment: this.#carriedOver(call) };
    const policy = this.#recorded.at(call.policyVersion);
    const pinned = call.pinnedVersion === null ? null : this.#recorded.at(call.pinnedVersion);
    if (!policy || (!pinned && call.pinnedVersion !== null)) return null;
    return { policy: policyFor(call, policy), pinned: pinned && policyFor(call, pinned), mode, assessment: null };
  }

  /** A candidate that changes only its rules need not open arguments, which can be megabytes. */
  #carriedOver({ assessment }: PastCall): PastCall["assessment"] {
    const then = assessment && this.#recorded.at(assessment.policyVersion)?.saved;
    if (!then || !this.#candidate?.saved) return null;
    const isAlike = this.#aimsAlike.get(then) ?? assessmentTermsOf(then) === assessmentTermsOf(this.#candidate.saved);
    this.#aimsAlike.set(then, isAlike);
    return isAlike
      ? { policyVersion: CANDIDATE_VERSION, exposure: assessment.exposure, findings: assessment.findings }
      : null;
  }

  /** A front with flow control off would have had it off under any policy. */
  #switched(call: PastCall, policy: PolicyInForce): PolicyInForce {
    return this.#isEnforced ? policy : policyFor(call, policy);
  }
}

function unjudged({ recorded: { action, rules } }: PastCall, doubt: Doubt): Rejudged {
  return { action, rules, verdict: null, doubt };
}
