import { isDeepStrictEqual } from "node:util";
import {
  confirmedMsAt,
  isOverMcp,
  type Judged,
  letsThrough,
  NO_POLICY,
  type PastCall,
  type PastEvent,
  type PolicyInForce,
} from "@headgate/engine";
import type { Policy } from "@headgate/policy";
import type { ReplayRequest, ToolUse } from "@headgate/schemas";
import type { Entry, OutputEntry } from "./history/entries.ts";
import { RecordedPolicies } from "./history/policies.ts";
import { looseningOf, monitoredStop, recordedStop } from "./monitoring.ts";
import type { Report } from "./report/schema.ts";
import { Counterfactual, type Recording, type Rejudged } from "./simulation/simulation.ts";
import { Requests } from "./statistics/approval-requests.ts";
import { Tally } from "./statistics/call-statistics.ts";
import { causeOf, changeOf, isSameSet } from "./statistics/counts.ts";
import { EngineChanges, isSameAnswer } from "./statistics/engine-changes.ts";
import { Samples } from "./statistics/samples.ts";
import { type Unknown, unknownsOf } from "./statistics/unknowns.ts";
import { isUnasked } from "./unasked.ts";

export type Question = Omit<ReplayRequest, "policy" | "baseline"> & {
  /** Null: the policies that were in force. */
  readonly policy: Policy | null;
  /** Null: the recorded answers. */
  readonly baseline: Policy | null;
  /** Calls up to this sequence only build lineage. */
  readonly afterSequence: number;
};

/** Compares two ways that one history could have gone. Filters choose what is counted: every event builds lineage. */
export class Replay {
  readonly #question: Question;
  readonly #recorded = new RecordedPolicies();
  readonly #after: Counterfactual;
  readonly #before: Counterfactual | null;
  /** The recorded policies beside a candidate. It is dropped if today's engine decided the history's first call. */
  #control: Counterfactual | null;
  readonly #engineChanges = new EngineChanges();
  readonly #requests = { before: new Requests(), after: new Requests() };
  readonly #tally = new Tally();
  readonly #samples = new Samples();
  readonly #unknowns: Partial<Record<Unknown, number>> = {};
  readonly #differences = new WeakMap<PolicyInForce, { patterns: boolean; references: boolean }>();
  readonly #counts = { loosened: 0, rules_changed: 0, unjudged: 0, events: 0 };
  readonly #hidesMonitorMode: boolean;
  #clockMs = 0;
  #policyVersion = 0;
  #lacksHistory = false;

  constructor(question: Question) {
    const { policy, baseline, isEnforced } = question;
    this.#question = question;
    this.#hidesMonitorMode = isEnforced && policy?.mode === "monitor";
    this.#after = new Counterfactual(policy, isEnforced, this.#recorded);
    this.#before = baseline && new Counterfactual(baseline, isEnforced, this.#recorded);
    this.#control = policy && !baseline ? new Counterfactual(null, false, this.#recorded) : null;
  }

  /** True once a call has gone unjudged that a longer history might settle. */
  get needsEarlierHistory(): boolean {
    return this.#lacksHistory;
  }

  take(entry: Entry): void {
    if (entry.kind === "policy") this.#recorded.add(entry);
    else if (entry.kind === "gap") for (const side of [this.#before, this.#control, this.#after]) side?.noteGap(entry);
    // A decider's time does go back, when a wrong clock is put right.
    else if (entry.unconfirmedMs !== undefined || entry.atMs >= this.#clockMs) this.#takeEvent(entry, entry.atMs);
    else {
      this.#note("out_of_order");
      this.#takeEvent({ ...entry, atMs: this.#clockMs }, entry.atMs);
    }
  }

  report(): Report {
    const { policy, baseline, isEnforced, sinceMs, untilMs, agent, session } = this.#question;
    const { totals, leftOut } = this.#tally;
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
      ...this.#tally.report(this.#after.policyAt({ policyVersion: this.#policyVersion }).saved),
      samples: this.#samples.report(),
      engine: this.#engineChanges.report(),
      unknowns: unknownsOf(unknowns, policy !== null),
    };
  }

  #takeEvent(event: Exclude<Entry, { kind: "policy" | "gap" }>, datedMs: number): void {
    this.#clockMs = confirmedMsAt(event);
    if (datedMs - (event.unconfirmedMs ?? 0) >= (this.#question.untilMs ?? Number.POSITIVE_INFINITY)) return;
    if (event.policyVersion > this.#policyVersion) this.#recorded.forgetOutlivedBy(event.policyVersion);
    this.#policyVersion = event.policyVersion;
    this.#counts.events += 1;
    const isCounted = "use" in event && this.#passesFilters(event, datedMs);
    if (event.kind === "call") {
      this.#takeCall(event, isCounted && !event.isSuperseded);
      return;
    }
    this.#before?.record(withBaselineTags(event));
    this.#control?.record(event);
    const recording = this.#after.record(event);
    if (isCounted && event.kind === "output") this.#countOutput(event, recording);
  }

  #passesFilters({ use, sequence }: PastEvent & { readonly use: ToolUse }, datedMs: number): boolean {
    const { sinceMs, untilMs, afterSequence, agent, session } = this.#question;
    return (
      // A shadow begins at its sequence, whatever the clock said then.
      (afterSequence > 0 || datedMs >= (sinceMs ?? 0)) &&
      datedMs < (untilMs ?? Number.POSITIVE_INFINITY) &&
      sequence > afterSequence &&
      (agent === null || use.agent === agent) &&
      (session === null || use.session === session)
    );
  }

  #takeCall(call: PastCall, isCounted: boolean): void {
    const after = this.#after.judge(call);
    const today = this.#underRecordedPolicies(call, after);
    const baseline = this.#before?.judge(call) ?? (today && !isSameAnswer(today, call.recorded) ? today : undefined);
    const before = baseline ?? call.recorded;
    const inForce = this.#recorded.at(call.policyVersion) ?? NO_POLICY;
    const opensBefore = this.#requests.before.opens(call, before, this.#before?.policyAt(call) ?? inForce);
    const opensAfter = this.#requests.after.opens(call, after, this.#after.policyAt(call));
    if (isCounted) {
      this.#tally.requests.before += Number(opensBefore);
      this.#tally.requests.after += Number(opensAfter);
      const doubt = after.doubt ?? baseline?.doubt;
      if (doubt) this.#countUnjudged(call, doubt);
      else {
        this.#countCall(call, before, after);
        if (this.#engineChanges.hasOtherEngine && !this.#before) this.#countEngine(call, today, after);
        if (before.rules.length > 0 && before.action === "allow") this.#countMonitored(call, baseline, after, inForce);
      }
      if (this.#hidesMonitorMode && (enforces(inForce.saved) || enforces(this.#question.baseline))) {
        this.#note("enforcement_off");
      }
      if (isOverMcp(call) && this.#differenceFrom(inForce).references) this.#note("other_references");
    }
    this.#before?.recordCall(call, before);
    if (today) this.#control?.recordCall(call, today);
    this.#after.recordCall(call, after);
  }

  /** What today's engine answers under the recorded policies, where that takes the place of another engine's record. */
  #underRecordedPolicies(call: PastCall, after: Rejudged): Rejudged | undefined {
    this.#engineChanges.noteEngineOf(call);
    if (!this.#engineChanges.hasOtherEngine || this.#before) {
      this.#control = null;
      return undefined;
    }
    return this.#question.policy ? this.#control?.judge(call) : after;
  }

  #countEngine(call: PastCall, today: Rejudged | undefined, after: Rejudged): void {
    if (today && !today.doubt) this.#engineChanges.count(call, today, this.#control ?? this.#after);
    else if (!isSameAnswer(after, call.recorded)) this.#note("other_engine");
    this.#lacksHistory ||= today?.doubt === "before_history";
  }

  #countUnjudged(call: PastCall, doubt: Unknown): void {
    this.#counts.unjudged += 1;
    this.#note(doubt);
    this.#lacksHistory ||= doubt === "before_history";
    this.#tally.countCall(call, call.recorded, call.recorded, null, null);
  }

  #countCall(call: PastCall, before: Judged, after: Rejudged): void {
    const change = changeOf(before.action, after.action);
    const rule = causeOf(change, before, after);
    this.#tally.countCall(call, before, after, change, rule);
    this.#tally.countFired(after.rules);
    if (this.#question.policy && monitoredStop(after)) this.#note("monitor_mode");
    if (this.#question.policy && !this.#question.isEnforced && call.flowControlOff) this.#note("flow_control_off");
    if (change === null) {
      this.#counts.rules_changed += Number(!isSameSet(before.rules, after.rules));
      return;
    }
    if (change === "newly_allowed" && !letsThrough(call.recorded.action)) this.#note("no_output");
    if (change === "newly_allowed" || before.action === "block") this.#counts.loosened += 1;
    if (change === "newly_held") this.#note("no_votes");
    this.#samples.offer({ call, before, after, change, rule }, (each) => this.#after.lineageAt(each));
  }

  #countMonitored(call: PastCall, baseline: Rejudged | undefined, after: Rejudged, inForce: PolicyInForce): void {
    const stop = baseline ? monitoredStop(baseline) : recordedStop(call, inForce.saved);
    const loosening = stop && looseningOf(stop, after);
    if (loosening) this.#note(loosening);
  }

  #countOutput(output: OutputEntry, recording: Recording): void {
    this.#tally.countOutput(output.use, output.tags);
    if (output.isOverdue) return;
    const isKept = recording !== "dropped";
    if (recording === "masking_assumed") this.#note(recording);
    if (!isKept) this.#note("dropped_outputs");
    const inForce = this.#recorded.at(output.policyVersion) ?? NO_POLICY;
    if (isKept && !output.isScannedAfresh && this.#differenceFrom(inForce).patterns) this.#note("old_text");
    const { policy, baseline } = this.#question;
    const isUnaskedBy = (side: Counterfactual | null) => side !== null && isUnasked(output, side.policyAt(output));
    if ((policy && isKept && isUnaskedBy(this.#after)) || (baseline && isUnaskedBy(this.#before))) {
      this.#note("unasked_outputs");
    }
  }

  /** The parts of the candidate that cannot be applied after the fact. */
  #differenceFrom(inForce: PolicyInForce): { patterns: boolean; references: boolean } {
    const known = this.#differences.get(inForce);
    if (known) return known;
    const [then, now] = [inForce.saved, this.#question.policy ?? inForce.saved];
    const difference = {
      patterns: !isDeepStrictEqual({ ...then?.tag_patterns }, { ...now?.tag_patterns }),
      references: JSON.stringify(then?.references ?? []) !== JSON.stringify(now?.references ?? []),
    };
    this.#differences.set(inForce, difference);
    return difference;
  }

  #note(unknown: Unknown): void {
    this.#unknowns[unknown] = (this.#unknowns[unknown] ?? 0) + 1;
  }
}

function enforces(policy: Policy | null): boolean {
  return policy?.mode === "enforce" && policy.enabled;
}

function withBaselineTags(event: Exclude<Entry, { kind: "policy" | "gap" | "call" }>): Exclude<PastEvent, PastCall> {
  return event.kind === "output" && event.baselineTags ? { ...event, tags: event.baselineTags } : event;
}
