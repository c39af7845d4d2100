/** Past events, reduced to what does not depend on the policy. The log, a trace file and a test can all give these. */

import type { CallContents } from "@headgate/policy";
import { type BodyOf, type Call, type Denial, ENTRY_POINTS, type ToolUse, type Verdict } from "@headgate/schemas";
import { type Action, actionOf } from "../calls/verdict.ts";
import type { ScannedOutput } from "../lineage/outputs.ts";

/** What an agent was told of a call. `rules` are the ids of the rules that fired, strongest first. */
export type CallResult = { readonly action: Action; readonly rules: readonly string[] };

type Moment = {
  readonly sequence: number;
  readonly atMs: number;
  /** How much of the time up to `atMs` may have been due to a wrong clock. A trace need not say. */
  readonly unconfirmedMs?: number | undefined;
  /** The version of the policy that was in force. */
  readonly policyVersion: number;
};

/** A call that was judged, with all that is needed to judge it again. */
export type PastCall = Moment & {
  readonly kind: "call";
  readonly use: ToolUse;
  /** The call's contents, with references swapped for their values. */
  readonly contents: CallContents;
  /** What a front found in these contents, if this engine version would find the same. */
  readonly assessment: Call["assessment"];
  readonly referenceLabels: readonly string[];
  /** What denied the call before any rule. `cross_app_flow` stands for an unreadable policy, or an error. */
  readonly denial: Denial["guardrail"] | null;
  readonly tenantMode: Verdict["mode"];
  /** How many people had approved this very call. */
  readonly approvals: number;
  /** Whether people had denied it, or its proof of approval was invalid. */
  readonly isApprovalRefused: boolean;
  /** Whether a front answered by itself. */
  readonly isDegraded: boolean;
  /** Whether nobody heard this verdict. It still changed the state, and a later entry has the front's own answer. */
  readonly isSuperseded?: boolean;
  /** For a front's own answer: the policy version under which it read the arguments, if that was out of date. */
  readonly assessedVersion?: number | undefined;
  readonly flowControlOff: boolean;
  readonly pinnedVersion: number | null;
  readonly engineVersion: number;
  readonly recorded: CallResult;
};

/** An output that was recorded. */
export type PastOutput = Moment &
  ScannedOutput & {
    readonly kind: "output";
    /** Whether its caller would have given the model a masked output in its place. */
    readonly isReplaceable: boolean;
  };

/** Whether an output came with its call's arguments. A relayed output always does, and has no digest of them. */
export function hadArguments({ use }: Pick<PastOutput, "use">): boolean {
  return use.argumentsDigest !== null || ENTRY_POINTS[use.path].relaysOutput === true;
}

/** Whether an output's entry point can replace it with a masked one. Use this for a record that does not say. */
export function canReplaceOutputs({ path }: Pick<ToolUse, "path">): boolean {
  return ENTRY_POINTS[path].canReplaceOutput === true;
}

/** An event that affects lineage, origins or stored items. */
export type PastEvent =
  | PastCall
  | PastOutput
  | (Moment & { readonly kind: "prompt" } & Omit<BodyOf<"PromptGiven">, "kind">)
  | (Moment & { readonly kind: "unlabelling" } & Omit<BodyOf<"ItemCleared">, "kind">)
  | (Moment & { readonly kind: "clear"; readonly session: string })
  | (Moment & { readonly kind: "dismissal" } & Omit<BodyOf<"FindingDismissed">, "kind" | "reason">)
  /** A mandate was issued. */
  | (Moment & { readonly kind: "opening"; readonly session: string; readonly untilMs: number });

/** The confirmed time of an event, by which the decider judged what had expired. */
export function confirmedMsAt({ atMs, unconfirmedMs = 0 }: Pick<Moment, "atMs" | "unconfirmedMs">): number {
  return atMs - unconfirmedMs;
}

type Findings = { readonly violations: readonly { readonly ruleId: string }[] };

/** What a stored verdict told the agent, and by which rules. */
export function callResultOf(verdict: Pick<Verdict, "action"> & { readonly flow: Findings | null }): CallResult {
  const rules = verdict.flow?.violations.map(({ ruleId }) => ruleId) ?? [];
  // A rule may fire both in today's policy and in a mandate's.
  return { action: actionOf(verdict), rules: rules.length > 1 ? [...new Set(rules)] : rules };
}
