/** The report as lines of text. It has no colour, so a CI log or a file reads the same as a terminal. */
import { CHANGES, type Change, type Report, type SampleCall } from "@headgate/replay";
import {
  ANSWER_LABELS,
  type Breakdown,
  breakdownsOf,
  CHANGE_LABELS,
  cautionsOf,
  changesIn,
  describeApprovals,
  describeRest,
  describeScope,
  formatCount,
  formatNumber,
  formatShare,
  formatUtc,
  headlineOf,
  interleaveSamples,
  labelsOf,
  NO_LINEAGE,
  parametersOf,
  type Sample,
  type Source,
  TITLES,
} from "@headgate/replay/wording";
import stringWidth from "string-width";
import wrapAnsi from "wrap-ansi";
import { visible } from "./names.ts";

const COLUMNS = 100;
const NAME_COLUMNS = 40;
const ROWS_MAX = 8;
const SAMPLES_MAX = 3;
const NAMES_MAX = 3;
const SOURCES_MAX = 3;

const COLUMN_LABELS: Readonly<Record<Change, string>> = {
  newly_blocked: "+BLOCKED",
  newly_held: "+HELD",
  newly_allowed: "+ALLOWED",
  newly_warned: "+WARNED",
  no_longer_warned: "-WARNED",
};

export function terminalLines(report: Report, title: string): string[] {
  const facts = parametersOf(report).map(([label, value]) => `  ${label.padEnd(7)}  ${visible(value, COLUMNS - 11)}`);
  const opening = [
    [visible(title, COLUMNS), ...facts],
    [headlineOf(report), ...cautionsOf(report)].flatMap((text) => wrap(text)),
  ];
  // With no calls, every rule has never fired, which would read as a finding.
  const sections = report.calls === 0 ? opening : [...opening, ...findings(report)];
  return sections.filter((lines) => lines.length > 0).flatMap((lines, index) => (index === 0 ? lines : ["", ...lines]));
}

function findings(report: Report): string[][] {
  const { before, after } = report.approvals;
  const changes = CHANGES.map((change) => [
    CHANGE_LABELS[change],
    formatNumber(report[change]),
    report[change] > 0 ? formatShare(report[change], report.calls) : "",
  ]);
  const unmatched = report.unmatched_tools;
  return [
    table(changes),
    wrap(
      `${TITLES.approvals}: ${formatNumber(before.per_day)} -> ${formatNumber(after.per_day)} (${describeApprovals(report)})`,
    ),
    ...breakdownsOf(report).map((each) => breakdown(each, changesIn(report))),
    listing(TITLES.neverFired, report.rules_never_fired, (rule) => [rule]),
    listing(TITLES.unmatched, unmatched, (row) => [withRoute(row.tool, row.route), formatCount(row.calls, "call")]),
    samples(TITLES.samples, report.samples),
    samples(TITLES.engine, report.engine.samples),
    unknowns(report.unknowns),
  ];
}

function breakdown({ noun, callsLabel, rows }: Breakdown, changes: readonly Change[]): string[] {
  if (rows.length === 0) return [];
  const header = [noun.toUpperCase(), callsLabel.toUpperCase(), ...changes.map((change) => COLUMN_LABELS[change])];
  const top = rows
    .slice(0, ROWS_MAX)
    .map((row) => [
      withRoute(row.name || `(no ${noun})`, row.route),
      formatNumber(row.calls),
      ...changes.map((change) => (row[change] > 0 ? formatNumber(row[change]) : "-")),
    ]);
  const rest = rows.slice(ROWS_MAX);
  return [`By ${noun}`, ...table([header, ...top]), ...(rest.length > 0 ? [`  and ${describeRest(rest, noun)}`] : [])];
}

function listing<Item>(heading: string, items: readonly Item[], cellsOf: (item: Item) => string[]): string[] {
  if (items.length === 0) return [`${heading}: none`];
  const rest = items.length > ROWS_MAX ? [`  and ${formatNumber(items.length - ROWS_MAX)} more`] : [];
  return [`${heading}: ${formatNumber(items.length)}`, ...table(items.slice(0, ROWS_MAX).map(cellsOf)), ...rest];
}

function samples(heading: string, all: readonly Sample[]): string[] {
  if (all.length === 0) return [];
  const rest = all.length > SAMPLES_MAX ? ` (${SAMPLES_MAX} of ${all.length}; --html and --json have all)` : "";
  const shown = interleaveSamples(all).slice(0, SAMPLES_MAX);
  return [
    `${heading}${rest}`,
    ...shown.flatMap(({ session, changed, calls }, index) => [
      ...(index > 0 ? [""] : []),
      `  ${visible(session ?? "(no session)", 60)}: ${changed > 1 ? "the first of " : ""}${formatCount(changed, "changed call")}`,
      ...calls.slice(0, 1).flatMap(sampleCall),
    ]),
  ];
}

function sampleCall({ at, agent, tool, route, exposure, before, after, lineage }: SampleCall): string[] {
  const caller = visible(agent || "(no agent)", NAME_COLUMNS);
  const destination = exposure ? ` (${exposure})` : "";
  const rest = lineage.length - SOURCES_MAX;
  return [
    ...wrap(
      `${formatUtc(at)}  ${caller} calls ${visible(withRoute(tool, route), NAME_COLUMNS)}${destination}`,
      "    ",
      "      ",
    ),
    ...wrap(`${answer(before)} -> ${answer(after)}`, "    ", "      "),
    ...lineage.slice(0, SOURCES_MAX).flatMap((each) => wrap(source(each), "    <- ")),
    ...(rest > 0 ? [`    <- and ${formatCount(rest, "more read")}`] : []),
    ...(lineage.length === 0 ? [`    ${NO_LINEAGE}`] : []),
  ];
}

function answer({ action, rules }: SampleCall["after"]): string {
  return rules.length === 0 ? ANSWER_LABELS[action] : `${ANSWER_LABELS[action]} (${listNames(rules)})`;
}

function source(read: Source): string {
  const { at, tool, route, count, rules } = read;
  const labels = listNames(labelsOf(read));
  return [
    `${formatUtc(at)}  ${visible(withRoute(tool, route), NAME_COLUMNS)}`,
    count > 1 ? ` x${formatNumber(count)}` : "",
    labels && ` [${labels}]`,
    read.scope === "session" ? "" : ` through ${describeScope(read)}`,
    rules.length > 0 ? `, sets off ${listNames(rules)}` : "",
  ].join("");
}

function unknowns(all: Report["unknowns"]): string[] {
  if (all.length === 0) return [];
  const items = all.map(({ message, count }) => `${visible(message)}${count > 0 ? ` (${formatNumber(count)})` : ""}`);
  return [TITLES.unknowns, ...items.flatMap((item) => wrap(item, "  - "))];
}

function withRoute(tool: string, route: string): string {
  return route === "" ? tool : `${tool} via ${route}`;
}

function listNames(names: readonly string[]): string {
  const shown = names.slice(0, NAMES_MAX).map((name) => visible(name, NAME_COLUMNS));
  return `${shown.join(", ")}${names.length > NAMES_MAX ? ` and ${formatNumber(names.length - NAMES_MAX)} more` : ""}`;
}

function wrap(text: string, first = "", others = " ".repeat(first.length)): string[] {
  const lines = wrapAnsi(text, COLUMNS - others.length, { hard: true }).split("\n");
  return lines.map((line, index) => `${index === 0 ? first : others}${line}`);
}

/** Lays out a table. Figures are aligned to the right, and the name before them takes the width that is left. */
function table(rows: readonly (readonly string[])[]): string[] {
  const widths = (rows[0] ?? [])
    .slice(1)
    .map((_, column) => Math.max(...rows.map((row) => row[column + 1]?.length ?? 0)));
  const room = widths.reduce((left, width) => left - width - 2, COLUMNS - 2);
  const named = rows.map(([name = "", ...figures]) => ({ name: visible(name, room), figures }));
  const nameWidth = Math.max(...named.map(({ name }) => stringWidth(name)));
  return named.map(({ name, figures }) => {
    const cells = figures.map((cell, column) => cell.padStart(widths[column] ?? 0));
    return ["", name + " ".repeat(nameWidth - stringWidth(name)), ...cells].join("  ").trimEnd();
  });
}
