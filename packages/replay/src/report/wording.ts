/**
 * The report's sentences and rows, shared by the terminal, the HTML file and the console. Users' names pass through
 * unchanged, so each renderer must make them safe.
 */

import type { Unknown } from "../statistics/unknowns.ts";
import { ANSWERS, CHANGES, type Change } from "./changes.ts";
import { formatCount, formatNumber, formatShare, formatUtc } from "./figures.ts";
import type { Counts, Report, SampleCall } from "./schema.ts";

export * from "./figures.ts";
export { ANSWERS, CHANGES, type Change, type Counts, type Report, type SampleCall };

/** What the limits of `--fail-on` made of a report. */
export type GateResult = { readonly hasFailed: boolean; readonly summary: string; readonly details: readonly string[] };

/** One character of a name, or the escape that stands for a hidden one. */
export type Glyph = { readonly text: string; readonly isEscape: boolean };

/** Splits a name into glyphs, and shortens it to a width if one is given. */
export type Clip = (text: string, columnsMax?: number) => readonly Glyph[];

/** An answer to a call. */
export type Answer = SampleCall["before"]["action"];
/** A sample session, with some of its changed calls. */
export type Sample = Report["samples"][number];
/** A read in a sample call's lineage. */
export type Source = SampleCall["lineage"][number];

/** The heading for each kind of change. */
export const CHANGE_LABELS: Readonly<Record<Change, string>> = {
  newly_blocked: "Newly blocked",
  newly_held: "Newly held",
  newly_allowed: "Newly allowed",
  newly_warned: "Newly warned",
  no_longer_warned: "No longer warned",
};

/** The word for each answer. */
export const ANSWER_LABELS: Readonly<Record<Answer, string>> = {
  allow: "allowed",
  warn: "warned",
  require_approval: "held",
  block: "blocked",
};

/** The code in `unknowns` for a trace that was cut before the end of the window. */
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

/** What is said of a sample call that has no lineage. */
export const NO_LINEAGE = "Under the candidate it carries nothing classified, tagged or untrusted.";

/** Sums the report up in one sentence. */
export function headlineOf({ calls, changed, unjudged, events, engine }: Report): string {
  if (calls === 0) {
    const cause =
      events === 0 ? "no events were found" : `the filters leave none among ${formatCount(events, "event")}`;
    return `No calls to judge: ${cause}. This says nothing about the policy.`;
  }
  if (calls === unjudged)
    return `${formatCount(calls, "call")}, and none could be judged. This says nothing about the policy.`;
  if (changed === 0) {
    const judged = formatCount(calls - unjudged, unjudged > 0 ? "judged call" : "call");
    return `${engine.changed > 0 ? "The policy would change no answer" : "No answer would change"} in ${judged}.`;
  }
  return `${formatNumber(changed)} of ${formatCount(calls, "call")} (${formatShare(changed, calls)}) would get another answer.`;
}

/** Lists what was replayed and compared, as labels with their values. */
export function parametersOf(report: Report): [label: string, value: string][] {
  const { first_call_at: first, last_call_at: last, filters } = report;
  const candidate = report.enforce ? "the candidate, enforced" : "the candidate";
  const recorded = report.engine.calls > 0 ? "the recorded policies, on today's engine" : "the recorded answers";
  const facts: [string, string | null][] = [
    ["Calls", first === null || last === null ? null : windowOf(first, last)],
    ["Before", report.baseline === "policy" ? "the baseline policy" : recorded],
    ["After", report.candidate === "policy" ? candidate : "the policies that were in force"],
    ["Since", filters.since === null ? null : `${formatUtc(filters.since)} UTC`],
    ["Until", filters.until === null ? null : `${formatUtc(filters.until)} UTC`],
    ["Agent", filters.agent],
    ["Session", filters.session],
  ];
  return facts.filter((fact): fact is [string, string] => fact[1] !== null);
}

/** Describes the period of the calls. A trace need not give times, and its calls are then dated 0. */
function windowOf(first: number, last: number): string {
  return last === 0 ? "undated, and shown as in 1970" : `${formatUtc(first)} to ${formatUtc(last)} UTC`;
}

const COMPARE_RULES = "To count them, replay with --enforce, and with the policy in force as --baseline.";

/** The ways in which a candidate can loosen a policy without changing any answer. */
const HIDDEN_LOOSENING = new Map<Unknown, (calls: string) => string>([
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

/**
 * Gives a sentence for each of these unknowns that occurred, and that loosens the policy without changing an answer.
 */
export function describeHiddenLoosening(report: Report, codes: readonly Unknown[]): string[] {
  return [...HIDDEN_LOOSENING]
    .filter(([code]) => codes.includes(code) && countOf(report, code) > 0)
    .map(([code, say]) => say(formatCount(countOf(report, code), "call")));
}

function countOf({ unknowns }: Report, unknown: Unknown): number {
  return unknowns.find(({ code }) => code === unknown)?.count ?? 0;
}

function engineNotesOf(report: Report): string[] {
  const { version, recorded_versions, changed, rules_changed } = report.engine;
  const engines = `Engine version ${recorded_versions.join(" and ")} decided some of these calls, and this is version ${version}.`;
  const answers = `The engine alone changes ${formatCount(changed, "answer")} (${describeChanges(report.engine)}). The figures for the policy leave that out.`;
  const rules = `The engine alone gives ${formatCount(rules_changed, "call")} the same answer from other rules.`;
  const unclear = countOf(report, "other_engine");
  const notes = [
    ...(changed > 0 ? [answers] : []),
    ...(rules_changed > 0 ? [rules] : []),
    ...(unclear > 0
      ? [`For ${formatCount(unclear, "call")}, the difference may come from the engine or the policy.`]
      : []),
  ];
  return notes.length > 0 ? [[engines, ...notes].join(" ")] : [];
}

/** Lists what would make "no changes" misleading if it were read alone. */
export function blindSpotsOf(report: Report): string[] {
  const { unknowns, unjudged } = report;
  const monitored = countOf(report, "monitor_mode");
  const unevaluated = countOf(report, "unasked_outputs");
  return [
    ...describeHiddenLoosening(report, [...HIDDEN_LOOSENING.keys()]),
    ...engineNotesOf(report),
    ...unknowns.filter(({ code }) => code === EXPORT_ENDED).map(({ message }) => message),
    ...(monitored > 0 ? [`Monitor mode lets through ${formatCount(monitored, "call")} that a rule would stop.`] : []),
    ...(unevaluated > 0
      ? [`${formatCount(unevaluated, "output")} cannot answer what the policy asks, so later calls may differ.`]
      : []),
    ...(unjudged > 0 ? [`${formatCount(unjudged, "call")} could not be judged, and kept the recorded answer.`] : []),
  ];
}

/** Lists the sentences that follow the headline. */
export function cautionsOf(report: Report): string[] {
  const otherRules = `${formatCount(report.rules_changed, "call")} would get the same answer from other rules.`;
  const unblocked = report.loosened - report.newly_allowed;
  return [
    ...blindSpotsOf(report),
    ...(unblocked > 0 ? [`Of the newly held, ${formatCount(unblocked, "call")} had been blocked.`] : []),
    ...(report.rules_changed > 0 ? [otherRules] : []),
  ];
}

/** Says what the figures for approvals a day are based on. */
export function describeApprovals({ approvals: { before, after, days } }: Report): string {
  const span = days > 1 ? formatCount(days, "day") : "a day or less";
  return `${formatCount(before.requests, "request")} before and ${formatNumber(after.requests)} after, in ${span}`;
}

/** Lists the kinds of change that occur, so that a table has no column of zeros. */
export function changesIn(counts: Counts): Change[] {
  return CHANGES.filter((change) => counts[change] > 0);
}

/** Lists the changes in words, such as "2 newly blocked, 1 newly held". */
export function describeChanges(counts: Counts): string {
  return changesIn(counts)
    .map((change) => `${formatNumber(counts[change])} ${CHANGE_LABELS[change].toLowerCase()}`)
    .join(", ");
}

/** One rule, agent or tool in a breakdown. */
export type Row = Counts & { readonly name: string; readonly route: string; readonly apps: readonly string[] };

/** A table of the changes by rule, by agent or by tool. */
export type Breakdown = {
  readonly noun: "rule" | "agent" | "tool";
  readonly lead: string;
  readonly callsLabel: string;
  readonly rows: readonly Row[];
};

/** Gives the three breakdowns. A row's name is empty where there was no rule, or no agent. */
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

/** Describes the rows that a table leaves out. */
export function describeRest(rest: readonly Counts[], noun: string): string {
  const changed = rest.filter((row) => row.changed > 0).length;
  return `${formatCount(rest.length, `more ${noun}`)}, ${changed === 0 ? "with no changes" : `${formatNumber(changed)} with changes`}`;
}

/**
 * Orders samples so that each kind of change appears once before any appears twice. Newly allowed calls come first,
 * because they may be leaks.
 */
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

/** Lists a read's labels as words. */
export function labelsOf({ classification, untrusted, tags }: Source): string[] {
  return [...(classification ? [classification] : []), ...(untrusted ? ["untrusted"] : []), ...tags];
}

/** Says how a read reached the call. */
export function describeScope({ scope }: Source): string {
  return {
    session: "this session",
    principal: "its principal",
    reference: "a reference",
    call: "passed on by the call",
  }[scope];
}
