/** What the terminal, the page and the console all say. Names pass through as they are: each makes them safe. */

import type { Unknown } from "../statistics/unknowns.ts";
import { ANSWERS, CHANGES, type Change } from "./changes.ts";
import { counted, figure, moment, share } from "./figures.ts";
import type { Counts, Report, SampleCall } from "./schema.ts";

export * from "./figures.ts";
export { ANSWERS, CHANGES, type Change, type Counts, type Report, type SampleCall };

/** What the limits of `--fail-on` made of a report. */
export type GateResult = { readonly hasFailed: boolean; readonly summary: string; readonly details: readonly string[] };

/** One character of a name, or the escape that stands for a hidden one. */
export type Glyph = { readonly text: string; readonly isEscape: boolean };

/** Splits a name into glyphs, and shortens it to a width if one is given. */
export type Clip = (text: string, columnsMax?: number) => readonly Glyph[];

export type Answer = SampleCall["before"]["action"];
export type Sample = Report["samples"][number];
export type Source = SampleCall["lineage"][number];

export const CHANGE_LABELS: Readonly<Record<Change, string>> = {
  newly_blocked: "Newly blocked",
  newly_held: "Newly held",
  newly_allowed: "Newly allowed",
  newly_warned: "Newly warned",
  no_longer_warned: "No longer warned",
};

export const ANSWER_LABELS: Readonly<Record<Answer, string>> = {
  allow: "allowed",
  warn: "warned",
  require_approval: "held",
  block: "blocked",
};

/** The unknown of a trace that was cut before the end of the window. */
export const EXPORT_ENDED = "export_ended";

/** The titles of the sections that the terminal and the pages both have. */
export const TITLES = {
  approvals: "Approvals a day",
  neverFired: "Rules that never fired",
  unmatched: "Tools that no app matches",
  samples: "Sample sessions",
  engine: "Changed by the engine",
  unknowns: "What this replay cannot know",
} as const;

export const NO_LINEAGE = "Under the candidate it carries nothing classified, tagged or untrusted.";

export function headlineOf({ calls, changed, unjudged, events, engine }: Report): string {
  if (calls === 0) {
    const cause = events === 0 ? "no events were found" : `the filters leave none among ${counted(events, "event")}`;
    return `No calls to judge: ${cause}. This says nothing about the policy.`;
  }
  if (calls === unjudged)
    return `${counted(calls, "call")}, and none could be judged. This says nothing about the policy.`;
  if (changed === 0) {
    const judged = counted(calls - unjudged, unjudged > 0 ? "judged call" : "call");
    return `${engine.changed > 0 ? "The policy would change no answer" : "No answer would change"} in ${judged}.`;
  }
  return `${figure(changed)} of ${counted(calls, "call")} (${share(changed, calls)}) would get another answer.`;
}

/** What was asked, as labels with their values. */
export function parametersOf(report: Report): [label: string, value: string][] {
  const { first_call_at: first, last_call_at: last, filters } = report;
  const candidate = report.enforce ? "the candidate, enforced" : "the candidate";
  const recorded = report.engine.calls > 0 ? "the recorded policies, on today's engine" : "the recorded answers";
  const facts: [string, string | null][] = [
    ["Calls", first === null || last === null ? null : windowOf(first, last)],
    ["Before", report.baseline === "policy" ? "the baseline policy" : recorded],
    ["After", report.candidate === "policy" ? candidate : "the policies that were in force"],
    ["Since", filters.since === null ? null : `${moment(filters.since)} UTC`],
    ["Until", filters.until === null ? null : `${moment(filters.until)} UTC`],
    ["Agent", filters.agent],
    ["Session", filters.session],
  ];
  return facts.filter((fact): fact is [string, string] => fact[1] !== null);
}

/** A trace need not give times. */
function windowOf(first: number, last: number): string {
  return last === 0 ? "undated, and shown as in 1970" : `${moment(first)} to ${moment(last)} UTC`;
}

const COMPARE_RULES = "To count them, replay with --enforce, and with the policy in force as --baseline.";

/** The ways in which a candidate loosens a policy, and changes no answer by it. */
const HIDDEN = new Map<Unknown, (calls: string) => string>([
  [
    "enforcement_off",
    (calls) =>
      `Saving the candidate turns enforcement off: it is in monitor mode, which --enforce hides, and an enforcing policy judged ${calls}.`,
  ],
  [
    "monitored_now_allowed",
    (calls) => `The candidate would not stop ${calls} that only a monitor mode let through. ${COMPARE_RULES}`,
  ],
  [
    "monitored_now_held",
    (calls) =>
      `The candidate would hold, and not block, ${calls} that only a monitor mode let through. ${COMPARE_RULES}`,
  ],
]);

export function describeHiddenLoosening(report: Report, codes: readonly Unknown[]): string[] {
  return [...HIDDEN]
    .filter(([code]) => codes.includes(code) && countOf(report, code) > 0)
    .map(([code, say]) => say(counted(countOf(report, code), "call")));
}

function countOf({ unknowns }: Report, unknown: Unknown): number {
  return unknowns.find(({ code }) => code === unknown)?.count ?? 0;
}

function engineNotesOf(report: Report): string[] {
  const { version, recorded_versions, changed, rules_changed } = report.engine;
  const engines = `Engine version ${recorded_versions.join(" and ")} decided some of these calls, and this is version ${version}.`;
  const answers = `The engine alone changes ${counted(changed, "answer")} (${describeChanges(report.engine)}). The figures for the policy leave that out.`;
  const rules = `The engine alone gives ${counted(rules_changed, "call")} the same answer from other rules.`;
  const unclear = countOf(report, "other_engine");
  const notes = [
    ...(changed > 0 ? [answers] : []),
    ...(rules_changed > 0 ? [rules] : []),
    ...(unclear > 0 ? [`For ${counted(unclear, "call")}, the difference may come from the engine or the policy.`] : []),
  ];
  return notes.length > 0 ? [[engines, ...notes].join(" ")] : [];
}

/** What would make a count of no changes mislead, if it were read alone. */
export function blindSpotsOf(report: Report): string[] {
  const { unknowns, unjudged } = report;
  const monitored = countOf(report, "monitor_mode");
  const unasked = countOf(report, "unasked_outputs");
  return [
    ...describeHiddenLoosening(report, [...HIDDEN.keys()]),
    ...engineNotesOf(report),
    ...unknowns.filter(({ code }) => code === EXPORT_ENDED).map(({ message }) => message),
    ...(monitored > 0 ? [`Monitor mode lets through ${counted(monitored, "call")} that a rule would stop.`] : []),
    ...(unasked > 0
      ? [`${counted(unasked, "output")} cannot answer what the policy asks, so later calls may differ.`]
      : []),
    ...(unjudged > 0 ? [`${counted(unjudged, "call")} could not be judged, and kept the recorded answer.`] : []),
  ];
}

export function cautionsOf(report: Report): string[] {
  const otherRules = `${counted(report.rules_changed, "call")} would get the same answer from other rules.`;
  const unblocked = report.loosened - report.newly_allowed;
  return [
    ...blindSpotsOf(report),
    ...(unblocked > 0 ? [`Of the newly held, ${counted(unblocked, "call")} had been blocked.`] : []),
    ...(report.rules_changed > 0 ? [otherRules] : []),
  ];
}

export function describeApprovals({ approvals: { before, after, days } }: Report): string {
  const span = days > 1 ? counted(days, "day") : "a day or less";
  return `${counted(before.requests, "request")} before and ${figure(after.requests)} after, in ${span}`;
}

/** The kinds of change that occur, so that a table has no column of zeros. */
export function changesIn(counts: Counts): Change[] {
  return CHANGES.filter((change) => counts[change] > 0);
}

/** Lists the changes in words, such as "2 newly blocked, 1 newly held". */
export function describeChanges(counts: Counts): string {
  return changesIn(counts)
    .map((change) => `${figure(counts[change])} ${CHANGE_LABELS[change].toLowerCase()}`)
    .join(", ");
}

export type Row = Counts & { readonly name: string; readonly route: string; readonly apps: readonly string[] };

export type Breakdown = {
  readonly noun: "rule" | "agent" | "tool";
  readonly lead: string;
  readonly callsLabel: string;
  readonly rows: readonly Row[];
};

/** A row's name is empty where there was no rule, or no agent. */
export function breakdownsOf({ by_rule, by_agent, by_tool }: Report): Breakdown[] {
  const plain = { route: "", apps: [] };
  return [
    {
      noun: "rule",
      lead: "A stricter answer is put down to the rule that now gives it, and a looser one to the rule that gave it before.",
      callsLabel: "Fired on",
      rows: by_rule.map((row) => ({ ...row, ...plain, name: row.rule ?? "" })),
    },
    {
      noun: "agent",
      lead: "The agents with the most changed calls come first.",
      callsLabel: "Calls",
      rows: by_agent.map((row) => ({ ...row, ...plain, name: row.agent })),
    },
    {
      noun: "tool",
      lead: "The tools with the most changed calls come first, each with the apps that match it.",
      callsLabel: "Calls",
      rows: by_tool.map((row) => ({ ...row, name: row.tool })),
    },
  ];
}

export function describeRest(rest: readonly Counts[], noun: string): string {
  const changed = rest.filter((row) => row.changed > 0).length;
  return `${counted(rest.length, `more ${noun}`)}, ${changed === 0 ? "with no changes" : `${figure(changed)} with changes`}`;
}

/** Each kind of change has its turn before any has a second, and what is newly allowed leads: it may be a leak. */
export function interleaveSamples(samples: readonly Sample[]): Sample[] {
  const seen = new Map<Change | undefined, number>();
  const ranked = samples.map((sample) => {
    const change = sample.calls[0]?.change;
    const turn = seen.get(change) ?? 0;
    seen.set(change, turn + 1);
    const place = change === undefined || change === "newly_allowed" ? -1 : CHANGES.indexOf(change);
    return { sample, turn, place };
  });
  return ranked.sort((a, b) => a.turn - b.turn || a.place - b.place).map(({ sample }) => sample);
}

export function labelsOf({ classification, untrusted, tags }: Source): string[] {
  return [...(classification ? [classification] : []), ...(untrusted ? ["untrusted"] : []), ...tags];
}

export function describeScope({ scope }: Source): string {
  return {
    session: "this session",
    principal: "its principal",
    reference: "a reference",
    call: "passed on by the call",
  }[scope];
}
