/** The top of a replay. It feeds each entry of a history to the simulations, and counts where their answers differ. */

import { isDeepStrictEqual } from "node:util";
import {
  type CallResult,
  confirmedMsAt,
  isRelayed,
  letsThrough,
  type PastCall,
  type PastEvent,
} from "@headgate/engine/replay";
import { memoize, NO_POLICY, type Policy, type PolicyInForce } from "@headgate/policy";
import type { ReplayRequest, ToolUse } from "@headgate/schemas";
import type { HistoryEntry, OutputEntry } from "./history/entries.ts";
import { RecordedPolicies } from "./history/policies.ts";
import type { Report } from "./report/schema.ts";
import { type RecordResult, type SimulatedAnswer, Simulation } from "./simulation/simulation.ts";
import { ApprovalRequests } from "./statistics/approval-requests.ts";
import { CallStatistics } from "./statistics/call-statistics.ts";
import { changeOf, isSameAnswer, isSameSet, responsibleRule } from "./statistics/counts.ts";
import { EngineChanges } from "./statistics/engine-changes.ts";
import { Samples } from "./statistics/samples.ts";
import {
  hasUnevaluatedSelectors,
  looseningOf,
  monitoredStop,
  recordedStop,
  type Unknown,
  unknownsOf,
} from "./statistics/unknowns.ts";

/** The two policies to compare, and the filters that choose which calls are counted. */
export type ReplayOptions = Omit<ReplayRequest, "policy" | "baseline"> & {
  /** The candidate. Null stands for the policies that were in force. */
  readonly policy: Policy | null;
  /** The policy to compare with. Null stands for the recorded answers. */
  readonly baseline: Policy | null;
  /** Calls up to this sequence build lineage, but are not counted. */
  readonly afterSequence: number;
};

/**
 * Compares two ways that one history could have gone. Filters only choose what is counted: every event builds lineage.
 */
export class Replay {
  readonly #options: ReplayOptions;
  readonly #recorded = new RecordedPolicies();
  readonly #after: Simulation;
  readonly #before: Simulation | null;
  /**
   * Runs the recorded policies beside a candidate, to tell the engine's changes from the policy's. It is dropped if
   * today's engine decided the history's first call.
   */
  #control: Simulation | null;
  readonly #engineChanges = new EngineChanges();
  readonly #requests = { before: new ApprovalRequests(), after: new ApprovalRequests() };
  readonly #statistics = new CallStatistics();
  readonly #samples = new Samples();
  readonly #unknowns: Partial<Record<Unknown, number>> = {};
  readonly #counts = { loosened: 0, rules_changed: 0, unjudged: 0, events: 0 };
  readonly #hidesMonitorMode: boolean;
  #clockMs = 0;
  #policyVersion = 0;
  #lacksHistory = false;

  constructor(options: ReplayOptions) {
    const { policy, baseline, isEnforced } = options;
    this.#options = options;
    this.#hidesMonitorMode = isEnforced && policy?.mode === "monitor";
    this.#after = new Simulation(policy, isEnforced, this.#recorded);
    this.#before = baseline && new Simulation(baseline, isEnforced, this.#recorded);
    this.#control = policy && !baseline ? new Simulation(null, false, this.#recorded) : null;
  }

  /** True once a call could not be judged, and a longer history might let it be. */
  get needsEarlierHistory(): boolean {
    return this.#lacksHistory;
  }

  apply(entry: HistoryEntry): void {
    if (entry.kind === "policy") this.#recorded.add(entry);
    else if (entry.kind === "gap") for (const side of [this.#before, this.#control, this.#after]) side?.noteGap(entry);
    // The decider's entries are never out of order: their time goes back only when a wrong clock is corrected.
    else if (entry.unconfirmedMs !== undefined || entry.atMs >= this.#clockMs) this.#applyEvent(entry, entry.atMs);
    else {
      this.#note("out_of_order");
      this.#applyEvent({ ...entry, atMs: this.#clockMs }, entry.atMs);
    }
  }

  report(): Report {
    const { policy, baseline, isEnforced, sinceMs, untilMs, agent, session } = this.#options;
    const { totals, leftOut } = this.#statistics;
    const unknowns: Partial<Record<Unknown, number>> = {
      ...this.#unknowns,
      same_calls: totals.newly_blocked + totals.newly_held,
      names_left_out: leftOut,
    };
    return {
      ...totals,
      ...this.#counts,
      candidate: policy ? "policy" : "recorded",
      baseline: baseline ? "policy" : "recorded",
      enforce: isEnforced,
      filters: { since: sinceMs && sinceMs / 1000, until: untilMs && untilMs / 1000, agent, session },
      ...this.#statistics.report(this.#after.policyAt({ policyVersion: this.#policyVersion }).saved),
      samples: this.#samples.report(),
      engine: this.#engineChanges.report(),
      unknowns: unknownsOf(unknowns, policy !== null),
    };
  }

  #applyEvent(event: Exclude<HistoryEntry, { kind: "policy" | "gap" }>, datedMs: number): void {
    this.#clockMs = confirmedMsAt(event);
    if (datedMs - (event.unconfirmedMs ?? 0) >= (this.#options.untilMs ?? Number.POSITIVE_INFINITY)) return;
    if (event.policyVersion > this.#policyVersion) this.#recorded.forgetUnreachable(event.policyVersion);
    this.#policyVersion = event.policyVersion;
    this.#counts.events += 1;
    const isCounted = "use" in event && this.#passesFilters(event, datedMs);
    if (event.kind === "call") {
      this.#applyCall(event, isCounted && !event.isSuperseded);
      return;
    }
    this.#before?.record(withBaselineTags(event));
    this.#control?.record(event);
    const recording = this.#after.record(event);
    if (isCounted && event.kind === "output") this.#countOutput(event, recording);
  }

  #passesFilters({ use, sequence }: PastEvent & { readonly use: ToolUse }, datedMs: number): boolean {
    const { sinceMs, untilMs, afterSequence, agent, session } = this.#options;
    return (
      // A shadow begins at its sequence, whatever the clock said then.
      (afterSequence > 0 || datedMs >= (sinceMs ?? 0)) &&
      datedMs < (untilMs ?? Number.POSITIVE_INFINITY) &&
      sequence > afterSequence &&
      (agent === null || use.agent === agent) &&
      (session === null || use.session === session)
    );
  }

  #applyCall(call: PastCall, isCounted: boolean): void {
    const after = this.#after.judge(call);
    const today = this.#underRecordedPolicies(call, after);
    const baseline = this.#before?.judge(call) ?? (today && !isSameAnswer(today, call.recorded) ? today : undefined);
    const before = baseline ?? call.recorded;
    const inForce = this.#recorded.at(call.policyVersion) ?? NO_POLICY;
    const opensBefore = this.#requests.before.opens(call, before, this.#before?.policyAt(call) ?? inForce);
    const opensAfter = this.#requests.after.opens(call, after, this.#after.policyAt(call));
    if (isCounted) {
      this.#statistics.requests.before += Number(opensBefore);
      this.#statistics.requests.after += Number(opensAfter);
      const uncertainty = after.uncertainty ?? baseline?.uncertainty;
      if (uncertainty) this.#countUnjudged(call, uncertainty);
      else {
        this.#countCall(call, before, after);
        if (this.#engineChanges.hasOtherEngine && !this.#before) this.#countEngine(call, today, after);
        if (before.rules.length > 0 && before.action === "allow") this.#countMonitored(call, baseline, after, inForce);
      }
      if (this.#hidesMonitorMode && (enforces(inForce.saved) || enforces(this.#options.baseline))) {
        this.#note("enforcement_off");
      }
      if (isRelayed(call) && this.#differenceFrom(inForce).references) this.#note("other_references");
    }
    this.#before?.recordCall(call, before);
    if (today) this.#control?.recordCall(call, today);
    this.#after.recordCall(call, after);
  }

  /**
   * Gives today's engine's answer under the recorded policies, if that is to replace another engine's recorded answer.
   */
  #underRecordedPolicies(call: PastCall, after: SimulatedAnswer): SimulatedAnswer | undefined {
    this.#engineChanges.noteEngineOf(call);
    if (!this.#engineChanges.hasOtherEngine || this.#before) {
      this.#control = null;
      return undefined;
    }
    return this.#options.policy ? this.#control?.judge(call) : after;
  }

  #countEngine(call: PastCall, today: SimulatedAnswer | undefined, after: SimulatedAnswer): void {
    if (today && !today.uncertainty) this.#engineChanges.count(call, today, this.#control ?? this.#after);
    else if (!isSameAnswer(after, call.recorded)) this.#note("other_engine");
    this.#lacksHistory ||= today?.uncertainty === "before_history";
  }

  #countUnjudged(call: PastCall, uncertainty: Unknown): void {
    this.#counts.unjudged += 1;
    this.#note(uncertainty);
    this.#lacksHistory ||= uncertainty === "before_history";
    this.#statistics.countCall(call, call.recorded, call.recorded, null, null);
  }

  #countCall(call: PastCall, before: CallResult, after: SimulatedAnswer): void {
    const change = changeOf(before.action, after.action);
    const rule = responsibleRule(change, before, after);
    this.#statistics.countCall(call, before, after, change, rule);
    this.#statistics.countFired(after.rules);
    if (this.#options.policy && monitoredStop(after)) this.#note("monitor_mode");
    if (this.#options.policy && !this.#options.isEnforced && call.flowControlOff) this.#note("flow_control_off");
    if (change === null) {
      this.#counts.rules_changed += Number(!isSameSet(before.rules, after.rules));
      return;
    }
    if (change === "newly_allowed" && !letsThrough(call.recorded.action)) this.#note("no_output");
    if (change === "newly_allowed" || before.action === "block") this.#counts.loosened += 1;
    if (change === "newly_held") this.#note("no_votes");
    this.#samples.offer({ call, before, after, change, rule }, (each) => this.#after.lineageAt(each));
  }

  #countMonitored(
    call: PastCall,
    baseline: SimulatedAnswer | undefined,
    after: SimulatedAnswer,
    inForce: PolicyInForce,
  ): void {
    const stop = baseline ? monitoredStop(baseline) : recordedStop(call, inForce.saved);
    const loosening = stop && looseningOf(stop, after);
    if (loosening) this.#note(loosening);
  }

  #countOutput(output: OutputEntry, recording: RecordResult): void {
    this.#statistics.countOutput(output.use, output.tags);
    if (output.isOverdue) return;
    const isKept = recording !== "dropped";
    if (recording === "masking_assumed") this.#note(recording);
    if (!isKept) this.#note("dropped_outputs");
    const inForce = this.#recorded.at(output.policyVersion) ?? NO_POLICY;
    if (isKept && !output.isScannedAfresh && this.#differenceFrom(inForce).patterns) this.#note("old_text");
    const { policy, baseline } = this.#options;
    const isUnevaluatedBy = (side: Simulation | null) =>
      side !== null && hasUnevaluatedSelectors(output, side.policyAt(output));
    if ((policy && isKept && isUnevaluatedBy(this.#after)) || (baseline && isUnevaluatedBy(this.#before))) {
      this.#note("unasked_outputs");
    }
  }

  /**
   * Says whether the candidate differs from the policy then in force in the parts that cannot be applied afterwards.
   */
  readonly #differenceFrom = memoize(({ saved: then }: PolicyInForce) => {
    const now = this.#options.policy ?? then;
    return {
      patterns: !isDeepStrictEqual({ ...then?.tag_patterns }, { ...now?.tag_patterns }),
      references: JSON.stringify(then?.references ?? []) !== JSON.stringify(now?.references ?? []),
    };
  });

  #note(unknown: Unknown): void {
    this.#unknowns[unknown] = (this.#unknowns[unknown] ?? 0) + 1;
  }
}

function enforces(policy: Policy | null): boolean {
  return policy?.mode === "enforce" && policy.enabled;
}

function withBaselineTags(
  event: Exclude<HistoryEntry, { kind: "policy" | "gap" | "call" }>,
): Exclude<PastEvent, PastCall> {
  return event.kind === "output" && event.baselineTags ? { ...event, tags: event.baselineTags } : event;
}
