/** Renders the results of stories for a terminal. */

import type { Results, StoryFailure } from "./results.ts";

const SOURCES_SHOWN_MAX = 10;

export function resultLines({ stories, passed, failed, coverage, min_coverage }: Results): string[] {
  return [
    ...stories.flatMap(({ file, name, failure }) =>
      failure ? [`FAIL ${file}:${failure.line}: ${name}`, ...failureLines(failure).map((line) => `  ${line}`), ""] : [],
    ),
    `Stories: ${passed} passed, ${failed} failed.`,
    ...coverage.flatMap((each) => coverageLines(each, min_coverage)),
  ];
}

function failureLines({ step, tool, expected, got, apps, exposure, lineage, notes }: StoryFailure): string[] {
  const by = (rules: readonly string[]) => (rules.length > 0 ? `, by ${rules.join(", ")}` : "");
  const sources = lineage.slice(0, SOURCES_SHOWN_MAX).map(sourceText);
  if (lineage.length > SOURCES_SHOWN_MAX) sources.push(`and ${lineage.length - SOURCES_SHOWN_MAX} more`);
  const [newest = "nothing", ...older] = sources;
  return [
    `step ${step}: ${tool} (${appsText(apps)}; exposure ${exposure})`,
    `expected: ${expected.action ?? "allow or warn, as the step has no expect"}${by(expected.rules)}`,
    `got:      ${got.action}${by(got.rules) || ", as no rule fired"}`,
    `lineage:  ${newest}`,
    ...older.map((source) => `          ${source}`),
    ...notes.map((note) => `note:     ${note}`),
  ];
}

function sourceText({ tool, apps, classification, tags, scope }: StoryFailure["lineage"][number]): string {
  if (scope === "reference") return `a reference with the labels ${tags.join(", ")}`;
  const parts = [
    classification === null && tags.length === 0 ? "no label" : `${appsText(apps)}; ${classification ?? "no class"}`,
    tags.length > 0 && `tags ${tags.join(", ")}`,
    scope === "principal" && "carried by the principal",
  ];
  return `${tool} (${parts.filter(Boolean).join("; ")})`;
}

function appsText(apps: readonly string[]): string {
  return apps.length === 0 ? "no app" : `app ${apps.join(", ")}`;
}

function coverageLines({ policy, percent, rules, exposure_rules }: Results["coverage"][number], min: number): string[] {
  const share = ({ total, uncovered }: typeof rules | typeof exposure_rules) =>
    `${total - uncovered.length} of ${total}`;
  const shortfall = percent < min ? `, which is below ${min}%` : "";
  return [
    `Coverage of ${policy}: ${percent}%${shortfall} (rules: ${share(rules)}, exposure rules: ${share(exposure_rules)}).`,
    ...rules.uncovered.map((id) => `  not covered: ${id}`),
    ...exposure_rules.uncovered.map(
      ({ index, description }) => `  not covered: exposure_rules[${index}] (${description})`,
    ),
  ];
}
