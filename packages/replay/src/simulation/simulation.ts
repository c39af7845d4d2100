/** Runs the engine over a history on a state of its own, to find what each call would have been answered. */

import { evolve, type State } from "@headgate/engine";
import {
  applyPastEvent,
  type CallResult,
  callResultOf,
  confirmedMsAt,
  letsThrough,
  lineageAt,
  type PastCall,
  type PastEvent,
  type PastOutput,
  type RemaskedOutput,
  type ReplayContext,
  rejudgeCall,
  remaskOutput,
} from "@headgate/engine/replay";
import {
  assessmentKeyOf,
  assessUnder,
  NO_POLICY,
  type Policy,
  type PolicyInForce,
  policyFor,
  putInForce,
  reassessAnsweredCall,
} from "@headgate/policy";
import type { Entity, Source, Verdict } from "@headgate/schemas";
import { ExpiringMap } from "../expiring-map.ts";
import { type Gap, type UncertaintyCause, UnreadableArguments } from "../history/entries.ts";
import {
  ITEM_LIFETIME_MS_MAX,
  itemLifetimeMsOf,
  LIFETIME_MS_MAX,
  lifetimeMsOf,
  RecordedPolicies,
} from "../history/policies.ts";
import { replayLimits } from "../limits.ts";
import { OutputMatcher } from "./output-matcher.ts";
import { UncertaintyTracker } from "./uncertainty-tracker.ts";

/** The version given to a candidate. No recorded policy has it, and 0 already means no policy. */
const CANDIDATE_VERSION = -1;

/** The reason why a call cannot be judged again. */
export type UnjudgedReason = UncertaintyCause | "degraded" | "policy_not_kept";

/** A call's answer in a simulation. One that cannot be judged keeps its recorded answer, and says why. */
export type SimulatedAnswer = CallResult &
  (
    | { readonly verdict: Verdict; readonly uncertainty: null }
    | { readonly verdict: null; readonly uncertainty: UnjudgedReason }
  );

/** What became of an event. An output is `dropped` if its call would not have been made. */
export type RecordResult = "recorded" | "dropped" | "masking_assumed";

/** One history as it would have gone under a candidate, or under the recorded policies if there is no candidate. */
export class Simulation {
  readonly #candidate: PolicyInForce | null;
  readonly #isEnforced: boolean;
  readonly #recorded: RecordedPolicies;
  readonly #state = new SimulatedState();
  readonly #outputMatcher = new OutputMatcher();
  readonly #assessesAlike = new WeakMap<Policy, boolean>();
  /** Whether the tenant was enforcing at the latest call. An output's own record does not say. */
  #wasTenantEnforcing = true;

  /**
   * With `isEnforced`, the candidate's and the tenant's monitor modes are ignored, and so is flow control being off.
   */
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
    if (candidate) this.#state.uncertainties.noteGap(atMs, lifetimeMsOf(candidate), itemLifetimeMsOf(candidate));
    else this.#state.uncertainties.noteGap(atMs, lifetimeMs, itemLifetimeMs);
  }

  /** Judges a call without changing the state. Pass the answer to `recordCall` next. */
  judge(call: PastCall): SimulatedAnswer {
    if (call.isDegraded) return unjudged(call, "degraded");
    const terms = this.#termsFor(call);
    if (!terms) return unjudged(call, "policy_not_kept");
    const atMs = confirmedMsAt(call);
    const state = this.#state.stateAt(atMs);
    const version = terms.pinned ? null : terms.policy.version;
    let uncertainty: UncertaintyCause | null = null;
    // A policy that could not be read, or an error under it, says nothing of another policy.
    const asked = this.#candidate && call.denial === "cross_app_flow" ? { ...call, denial: null } : call;
    try {
      const verdict = rejudgeCall(asked, terms, (key) => {
        uncertainty ??= this.#state.uncertainties.causeOf(key, atMs, version);
        return state(key);
      });
      if (uncertainty) return unjudged(call, uncertainty);
      const { action, rules } = callResultOf(verdict);
      return { action, rules, verdict, uncertainty: null };
    } catch (error) {
      if (error instanceof UnreadableArguments) return unjudged(call, error.uncertainty);
      throw error;
    }
  }

  lineageAt(call: PastCall): Source[] {
    return lineageAt(call, this.policyAt(call), this.#state.stateAt(confirmedMsAt(call)));
  }

  recordCall(call: PastCall, { action }: CallResult): void {
    const policy = this.#withFlowControlSwitch(call, this.#policyToApply(call));
    const isAllowed = letsThrough(action);
    if (!call.isDegraded) this.#wasTenantEnforcing = call.tenantMode === "enforce" && !call.flowControlOff;
    this.#outputMatcher.noteCall(call, isAllowed, Math.min(lifetimeMsOf(policy.saved), replayLimits.outputAwaitedMs));
    // A call on which the engine failed changed nothing.
    if (!this.#candidate && call.denial === "cross_app_flow" && policy.errors.length === 0) return;
    try {
      this.#state.apply(this.#asRecordedUnder(policy, call), isAllowed, policy);
    } catch (error) {
      if (!(error instanceof UnreadableArguments)) throw error;
      this.#state.apply(
        { ...call, contents: { ...call.contents, arguments: null, resource: () => undefined } },
        isAllowed,
        policy,
        error.uncertainty,
      );
    }
  }

  record(event: Exclude<PastEvent, PastCall>): RecordResult {
    if (event.kind === "output" && this.#outputMatcher.isDropped(event)) return "dropped";
    const remasked = event.kind === "output" ? this.#remask(event) : null;
    this.#state.apply(remasked?.output ?? event, true, this.#policyToApply(event));
    return remasked?.isAssumed ? "masking_assumed" : "recorded";
  }

  /** Masks an output as the candidate would. It gives null with no candidate, as the recorded masking then stands. */
  #remask(output: PastOutput): RemaskedOutput | null {
    if (!this.#candidate) return null;
    const masks = this.#candidate.saved?.mode === "enforce" && (this.#isEnforced || this.#wasTenantEnforcing);
    return remaskOutput(output, masks ? this.#candidate : null, this.#state.stateAt(confirmedMsAt(output)));
  }

  /** Gives the call with the assessment to record it by, where that is not to come from reading its arguments again. */
  #asRecordedUnder(policy: PolicyInForce, call: PastCall): PastCall {
    // Only an assessment's findings affect the state that a call leaves behind.
    if (this.#candidate)
      return call.assessment?.findings ? { ...call, assessment: this.#reusableAssessment(call) } : call;
    if (call.assessedVersion === undefined) return call;
    // The decider had only what the front had found under its older policy.
    const { active, version } = this.#recorded.at(call.assessedVersion) ?? NO_POLICY;
    const assessment = active && assessUnder(call, call.contents, active, version);
    return { ...call, assessment: reassessAnsweredCall({ use: call.use, assessment }, policy) };
  }

  /**
   * Gives the policy to apply an event under. If that policy is lost, there is no telling what the event left in which
   * lineage, or for how long, so it counts as a gap.
   */
  #policyToApply(event: PastEvent): PolicyInForce {
    const policy = this.policyAt(event);
    if (policy === NO_POLICY && event.policyVersion !== 0)
      this.#state.uncertainties.noteGap(event.atMs, LIFETIME_MS_MAX, ITEM_LIFETIME_MS_MAX);
    return policy;
  }

  /** A candidate takes the place of a mandate's pinned policy too, as if it had been in force all along. */
  #termsFor(call: PastCall): ReplayContext | null {
    const mode = this.#isEnforced ? "enforce" : call.tenantMode;
    if (this.#candidate)
      return {
        policy: this.#withFlowControlSwitch(call, this.#candidate),
        pinned: null,
        mode,
        assessment: this.#reusableAssessment(call),
      };
    const policy = this.#recorded.at(call.policyVersion);
    const pinned = call.pinnedVersion === null ? null : this.#recorded.at(call.pinnedVersion);
    if (!policy || (!pinned && call.pinnedVersion !== null)) return null;
    return { policy: policyFor(call, policy), pinned: pinned && policyFor(call, pinned), mode, assessment: null };
  }

  /**
   * Reuses the recorded assessment if the candidate would make the same one. A candidate that changes only its rules
   * then need not open arguments, which can be megabytes.
   */
  #reusableAssessment({ assessment }: PastCall): PastCall["assessment"] {
    const then = assessment && this.#recorded.at(assessment.policyVersion)?.saved;
    if (!then || !this.#candidate?.saved) return null;
    const isAlike = this.#assessesAlike.get(then) ?? assessmentKeyOf(then) === assessmentKeyOf(this.#candidate.saved);
    this.#assessesAlike.set(then, isAlike);
    return isAlike
      ? { policyVersion: CANDIDATE_VERSION, exposure: assessment.exposure, findings: assessment.findings }
      : null;
  }

  /** A front with flow control off would have had it off under any policy. */
  #withFlowControlSwitch(call: PastCall, policy: PolicyInForce): PolicyInForce {
    return this.#isEnforced ? policy : policyFor(call, policy);
  }
}

function unjudged({ recorded: { action, rules } }: PastCall, uncertainty: UnjudgedReason): SimulatedAnswer {
  return { action, rules, verdict: null, uncertainty };
}

/** The lineages, origins and stored items of one simulation. They expire by the confirmed time. */
class SimulatedState {
  readonly uncertainties = new UncertaintyTracker();
  readonly #entities = new ExpiringMap<{ entity: Entity; untilMs: number }>();

  stateAt(atMs: number): State {
    return (key) => this.#entities.get(key, atMs)?.entity;
  }

  /** Applies an event. Only a call has a use for `isAllowed`, and for the reason why its arguments are missing. */
  apply(
    event: PastEvent,
    isAllowed: boolean,
    policy: PolicyInForce,
    missingArguments: UncertaintyCause | null = null,
  ): void {
    const atMs = confirmedMsAt(event);
    const state = this.stateAt(atMs);
    const changes = applyPastEvent(event, isAllowed, policy, state);
    for (const change of changes) {
      const key = change.entity;
      const stored = this.#entities.get(key, atMs);
      const entity = evolve(stored?.entity, change, event);
      const untilMs = entity.expiresAtMs ?? Number.POSITIVE_INFINITY;
      if (stored) {
        stored.entity = entity;
        stored.untilMs = untilMs;
      } else this.#entities.set(key, { entity, untilMs }, atMs);
    }
    if (this.uncertainties.needsToFollow(missingArguments))
      this.uncertainties.follow({ event, isAllowed, policy, changes, state, missingArguments });
  }
}
