/** The gate of `--fail-on`, which puts limits on a report's figures for use in CI. */
import { InvalidArgumentError } from "@commander-js/extra-typings";
import type { Report, Unknown } from "@headgate/replay";
import {
  blindSpotsOf,
  describeHiddenLoosening,
  formatCount,
  formatNumber,
  formatShare,
  type GateResult,
} from "@headgate/replay/wording";

type Measure = {
  readonly unit: "calls" | "names" | "rate";
  readonly of: (report: Report) => number;
  /** Unknowns that the limit is meant to catch, but that its figure leaves out. Any of them fails the limit. */
  readonly blindTo?: readonly Unknown[];
};

const ALLOWING: readonly Unknown[] = ["enforcement_off", "monitored_now_allowed"];
const LOOSENING: readonly Unknown[] = [...ALLOWING, "monitored_now_held"];

const MEASURES: ReadonlyMap<string, Measure> = new Map<string, Measure>([
  ["newly-blocked", { unit: "calls", of: (report) => report.newly_blocked }],
  ["newly-held", { unit: "calls", of: (report) => report.newly_held }],
  ["newly-allowed", { unit: "calls", of: (report) => report.newly_allowed, blindTo: ALLOWING }],
  ["newly-warned", { unit: "calls", of: (report) => report.newly_warned }],
  ["no-longer-warned", { unit: "calls", of: (report) => report.no_longer_warned }],
  ["loosened", { unit: "calls", of: (report) => report.loosened, blindTo: LOOSENING }],
  ["changed", { unit: "calls", of: (report) => report.changed, blindTo: LOOSENING }],
  ["engine-changed", { unit: "calls", of: (report) => report.engine.changed }],
  ["unjudged", { unit: "calls", of: (report) => report.unjudged }],
  // `per_day` is rounded, which would hide one request in a year from a limit of none.
  [
    "approvals-per-day",
    { unit: "rate", of: ({ approvals: { after, days } }) => after.per_day || after.requests / days },
  ],
  ["rules-never-fired", { unit: "names", of: (report) => report.rules_never_fired.length }],
  ["unmatched-tools", { unit: "names", of: (report) => report.unmatched_tools.length }],
]);

/** One limit. A figure may reach `max`, and fails above it. */
export type Limit = {
  readonly name: string;
  readonly measure: Measure;
  readonly max: number;
  readonly isPercentage: boolean;
};

/** Parses one `--fail-on` option, and adds its limits to those of earlier ones. */
export function parseFailOn(text: string, earlier: readonly Limit[] = []): Limit[] {
  const parts = text.split(",").filter((part) => part.trim() !== "");
  // An unset variable in a CI script must not turn the gate off.
  if (parts.length === 0) throw new InvalidArgumentError("Name a limit, such as newly-allowed or newly-blocked=10.");
  return [...earlier, ...parts.map(parseLimit)];
}

function parseLimit(text: string): Limit {
  const [typed = "", ...values] = text.split("=").map((part) => part.trim());
  const name = typed.toLowerCase().replaceAll("_", "-");
  const measure = MEASURES.get(name);
  if (!measure)
    throw new InvalidArgumentError(`${JSON.stringify(typed)} is not one of ${[...MEASURES.keys()].join(", ")}.`);
  if (values.length === 0) return { name, measure, max: 0, isPercentage: false };

  const [, digits, percent] = /^(\d{1,15}|\d{0,15}\.\d{1,15}) ?(%)?$/.exec(values.join("=")) ?? [];
  const [max, isPercentage] = [Number(digits), percent !== undefined];
  const fits = isPercentage
    ? measure.unit === "calls" && max <= 100
    : digits !== undefined && (measure.unit === "rate" || Number.isInteger(max));
  if (fits) return { name, measure, max, isPercentage };
  const wanted = {
    calls: `a whole number or a share of the calls up to 100%, such as ${name}=10 or ${name}=2%`,
    names: `a whole number, such as ${name}=3`,
    rate: `a number, such as ${name}=50`,
  };
  throw new InvalidArgumentError(`${name} takes ${wanted[measure.unit]}.`);
}

/** Checks a report against the limits. It gives null if there are none. */
export function applyGate(report: Report, limits: readonly Limit[]): GateResult | null {
  if (limits.length === 0) return null;
  if (report.calls === report.unjudged) {
    const cause = report.calls === 0 ? "there were no calls" : "no call could be judged";
    return { hasFailed: true, summary: `The gate failed: ${cause}, so it has checked nothing.`, details: [] };
  }
  const details = [
    ...limits.filter((limit) => isExceeded(limit, report)).map((limit) => describeExcess(limit, report)),
    ...describeHiddenLoosening(
      report,
      limits.flatMap(({ measure }) => measure.blindTo ?? []),
    ),
  ];
  if (details.length > 0) return { hasFailed: true, summary: "The gate failed:", details };
  const passed = `The gate passed: no limit is exceeded over ${formatCount(report.calls - report.unjudged, "call")}.`;
  const summary = report.candidate === "policy" ? passed : `${passed} There was no candidate: give one with --policy.`;
  return { hasFailed: false, summary, details: blindSpotsOf(report) };
}

/** Gives what a percentage is taken of. Only a judged call can change, so the others must not dilute it. */
function denominatorOf({ name }: Limit, { calls, unjudged }: Report): [count: number, noun: string] {
  return name === "unjudged" || unjudged === 0 ? [calls, "call"] : [calls - unjudged, "judged call"];
}

function isExceeded(limit: Limit, report: Report): boolean {
  const { measure, max, isPercentage } = limit;
  const [whole] = denominatorOf(limit, report);
  // One division rounds as the typed number did, so 57 of 10,000 is exactly 0.57%.
  return (isPercentage ? (measure.of(report) * 100) / whole : measure.of(report)) > max;
}

function describeExcess(limit: Limit, report: Report): string {
  const { name, measure, max, isPercentage } = limit;
  const value = measure.of(report);
  if (!isPercentage) return `${name} is ${formatNumber(value)}, over the limit of ${formatNumber(max)}`;
  const [whole, noun] = denominatorOf(limit, report);
  return `${name} is ${formatNumber(value)} of ${formatCount(whole, noun)} (${formatShare(value, whole)}), over the limit of ${max}%`;
}
