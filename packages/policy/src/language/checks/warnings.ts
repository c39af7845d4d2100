/** Finds the parts of a valid policy that probably do not do what its author expects. */

import { exposuresOf } from "../indexes.ts";
import { atLeast, EXPOSURES } from "../levels.ts";
import type { ExposureRule, Policy, Rule } from "../schema.ts";
import { testsOrigins } from "../selectors.ts";
import { DETECTED_TAGS, UNSCANNED_TAG } from "../tags.ts";
import { describeValue, didYouMean } from "../wording.ts";
import { acceptsClass, publicCoverage, testsLabel } from "./coverage.ts";
import type { Path, Problems } from "./raw-policy.ts";
import { Reachability } from "./reachability.ts";

function* checkTag(tag: string, path: Path, produced: readonly string[]): Problems {
  if (produced.includes(tag)) return;
  const advice = didYouMean(tag, produced) || "; define it under tag_patterns";
  yield { path, message: `nothing produces the tag ${describeValue(tag)}${advice}` };
}

function* checkExposureRule(rule: ExposureRule, path: Path, policy: Policy): Problems {
  if (typeof rule.param === "string" && !rule.as && /[^.*]\*|\*[^.*]|\*{3}/.test(rule.param)) {
    const message = `${describeValue(rule.param)} is read as literal keys; write a.0.b for one item, or name the list to test all that it holds`;
    yield { path: [...path, "param"], message };
  }
  if (atLeast(EXPOSURES, policy.default_exposure, rule.exposure)) {
    yield { path, message: `has no effect, as default_exposure is already ${policy.default_exposure}` };
  }
}

function* checkSource(
  { source }: Rule,
  path: Path,
  reachability: Reachability,
  { resources = [], stores }: Policy,
): Problems {
  if (source.apps.length === 0 || source.tags.length > 0 || resources.length > 0 || stores) return;
  const apps = reachability.withOverlapping(reachability.appsNamed(source.apps));
  const isMet = apps.some(({ classification, untrusted }) =>
    testsLabel(source) ? acceptsClass(source, classification) : classification !== undefined || untrusted,
  );
  if (isMet) return;
  const lack = testsLabel(source) ? "the classification that the rule asks for" : "a classification";
  yield { path, message: `none of these apps has ${lack}, so no read matches unless DLP tags its output` };
}

function* checkDestination(rule: Rule, path: Path, reachability: Reachability): Problems {
  const { source, destination } = rule;
  const { tools, exposure } = destination;
  const apps = reachability.appsNamed(destination.apps);
  if (apps.length > 0 && tools.length > 0 && !apps.some((app) => reachability.mayHoldTool(app, tools))) {
    yield { path, message: "the rule can never fire: none of these tools belongs to these apps, and both must match" };
  } else if (source.reference_labels?.length && !reachability.mayTakeReference(destination)) {
    yield { path, message: "the rule can never fire: none of these tools takes a reference; add `takes` for them" };
  } else if (
    exposure.length > 0 &&
    !exposuresOf(rule).some((level) => reachability.mayHaveExposure(destination, level))
  ) {
    const floor = reachability.floorOf(destination);
    const cause = exposure.every((level) => atLeast(EXPOSURES, floor, level))
      ? `these calls are always at least ${floor}`
      : `no app or exposure rule makes these calls ${exposure.join(" or ")}`;
    yield { path: [...path, "exposure"], message: `the rule can never fire: ${cause}` };
  }
}

/** Warns of settings about trust that have no effect, because the setting that they depend on is missing. */
function* checkOrigins(policy: Policy): Problems {
  const labelled = [...Object.values(policy.apps), ...(policy.resources ?? []), policy.unmatched_tools ?? {}];
  const hasUntrusted = labelled.some(({ untrusted }) => untrusted);
  for (const [index, { enabled, after }] of policy.rules.entries()) {
    if (!enabled || after !== "untrusted" || hasUntrusted) continue;
    yield {
      path: ["rules", index, "after"],
      message: "the rule can never fire: no app or resource is marked untrusted",
    };
  }
  for (const name of ["trusted_fields", "trusted_domains"] as const) {
    if (!policy[name]?.length || testsOrigins(policy)) continue;
    yield { path: [name], message: "has no effect, as no rule has a condition with from or not_from" };
  }
}

function* checkReferences({ references = [], rules }: Policy): Problems {
  const issued = references.flatMap(({ issues }) => issues);
  const [kinds, labels] = [new Set(issued.map(({ kind }) => kind)), new Set(issued.flatMap((each) => each.labels))];
  for (const [index, { takes }] of references.entries()) {
    for (const [position, { kind }] of takes.entries()) {
      if (kinds.has(kind)) continue;
      const message = `nothing issues the kind ${describeValue(kind)}, so this argument is always refused${didYouMean(kind, kinds)}`;
      yield { path: ["references", index, "takes", position, "kind"], message };
    }
  }
  for (const [index, { enabled, source }] of rules.entries()) {
    for (const [position, label] of (source.reference_labels ?? []).entries()) {
      if (!enabled || labels.has(label)) continue;
      const message = `nothing issues the label ${describeValue(label)}${didYouMean(label, labels)}`;
      yield { path: ["rules", index, "source", "reference_labels", position], message };
    }
  }
}

export function* findWarnings(policy: Policy): Problems {
  const reachability = new Reachability(policy);
  const isCoveredInPublic = publicCoverage(policy);
  const givenTags = [...(policy.resources ?? []), policy.unmatched_tools ?? {}].flatMap(({ tags = [] }) => tags);
  const producedTags = [...DETECTED_TAGS, ...Object.keys(policy.tag_patterns), ...givenTags, UNSCANNED_TAG];

  if (policy.enabled && policy.mode === "enforce" && !policy.fail_closed) {
    const message = "with false, a call that the rules forbid goes ahead in an outage; remove it to fail closed";
    yield { path: ["fail_closed"], message };
  }
  for (const tag of Object.keys(policy.tag_classifications)) {
    yield* checkTag(tag, ["tag_classifications", tag], producedTags);
  }
  for (const [name, app] of Object.entries(policy.apps)) {
    if (app.source_tools.length > 0 && !reachability.mayHoldTool(app, app.source_tools)) {
      const message = "none of these is among the app's tools, so nothing counts as a read";
      yield { path: ["apps", name, "source_tools"], message };
    }
  }
  for (const [index, rule] of policy.exposure_rules.entries()) {
    yield* checkExposureRule(rule, ["exposure_rules", index], policy);
  }
  yield* checkOrigins(policy);
  yield* checkReferences(policy);
  for (const [index, rule] of policy.rules.entries()) {
    if (!rule.enabled) continue;
    const path = ["rules", index];
    for (const [position, tag] of rule.source.tags.entries()) {
      yield* checkTag(tag, [...path, "source", "tags", position], producedTags);
    }
    yield* checkSource(rule, [...path, "source"], reachability, policy);
    yield* checkDestination(rule, [...path, "destination"], reachability);
    const { exposure } = rule.destination;
    if (exposure.includes("external") && !exposure.includes("public") && !isCoveredInPublic(rule)) {
      const message =
        "'external' does not include 'public', and no rule as strong covers this flow there; add 'public'";
      yield { path: [...path, "destination", "exposure"], message };
    }
  }
}
