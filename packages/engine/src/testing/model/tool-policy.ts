// The model's reading of "How a call is placed" and "Exposure" in docs/policy.md, and of an entry's scope and guard.

import { conditionsOf, listOf, mayHold, mustHold, overlap } from "./conditions.ts";

export const CLASSES = [null, "public", "internal", "confidential", "restricted"];
const EXPOSURES = ["internal", "external", "unknown", "public"];

export const highest = (scale, values) => scale[Math.max(0, ...values.map((value) => scale.indexOf(value ?? null)))];

/** Joins any number of labels, each of which may leave fields out. */
export function join(all) {
  const union = (field) => [...new Set([].concat(...all.map((labels) => labels[field] ?? [])))].sort();
  const classes = all.map((labels) => labels.classification);
  return {
    classification: highest(CLASSES, classes),
    tags: union("tags"),
    untrusted: all.some((labels) => labels.untrusted),
    apps: union("apps"),
  };
}

export const isLabelled = ({ classification, tags, untrusted }) =>
  classification !== null || tags.length > 0 || untrusted;

/** A glob has one star at most, at either end. */
export function matchesGlob(globs, name) {
  return listOf(globs).some((glob) => {
    if (glob.endsWith("*")) return name.startsWith(glob.slice(0, -1));
    return glob.startsWith("*") ? name.endsWith(glob.slice(1)) : name === glob;
  });
}

/** Adds to a call or an output its bare tool name, its apps, and whether they are a guess. */
export function place(policy, use) {
  const [, route, server, name] = use.tool.toLowerCase().match(/^(?:mcp__(\w+)__|(\w+)\.)?(.*)$/);
  const matched = Object.entries(policy?.apps ?? {}).filter(
    ([, app]) => matchesGlob(app.tools, name) || overlap(listOf(app.routes), [use.route, route]),
  );
  const isGuess = server !== undefined && !matched.some(([, app]) => listOf(app.servers).includes(server));
  const unmatched = matched.length === 0 || isGuess ? policy?.unmatched_tools : undefined;
  const sources = matched.filter(([, app]) => !app.source_tools || matchesGlob(app.source_tools, name));
  const apps = matched.map(([app]) => app);
  const labels = { ...join([...sources.map(([, app]) => app), unmatched ?? {}]), apps };
  return { ...use, name, apps, sourceApps: sources.map(([app]) => app), isGuess, unmatched, labels };
}

export const isInScope = (entry, { name, apps }) => matchesGlob(entry.tools, name) || overlap(listOf(entry.apps), apps);

/** An exception lifts its entry when all that it sets matches. */
export function lifts(exception, use) {
  const { tools, apps, agents, exposure } = exception;
  if ((tools || apps) && use.isGuess) return false;
  if (tools && !matchesGlob(tools, use.name)) return false;
  if (apps && !overlap(apps, use.apps)) return false;
  if (agents && !agents.includes(use.agent)) return false;
  if (exposure && !use.exposures.every((each) => exposure.includes(each))) return false;
  return conditionsOf(exception).every((condition) => mustHold(condition, use));
}

/** Whether all of an entry's conditions hold, and none of its exceptions. */
export const passesGuard = (entry, use) =>
  conditionsOf(entry).every((condition) => mayHold(condition, use)) &&
  !listOf(entry.unless).some((exception) => lifts(exception, use));

/**
 * Adds to a placed call the exposures under which it is judged. The first is its own: the highest that anything gives
 * it. An `unknown` call may also be `external`, and since a guess can only make a call riskier, a guessed call also
 * keeps the exposure that it would have had without the guess.
 */
export function expose(policy, call, count) {
  const rules = policy.exposure_rules.filter((rule) => isInScope(rule, call));
  const hits = rules.filter((rule) =>
    count(rule.unless ? "exposure rule with unless" : "exposure rule", passesGuard(rule, call)),
  );
  const given = [...call.apps.map((name) => policy.apps[name]), call.unmatched, ...hits].map((each) => each?.exposure);
  const exposures = [highest(EXPOSURES, [policy.default_exposure, ...given])];
  if (exposures[0] === "unknown" && count("unknown and also external", given.includes("external")))
    exposures.push("external");
  if (call.isGuess) exposures.push(highest(EXPOSURES, [policy.default_exposure, call.unmatched?.exposure]));
  return { ...call, exposures };
}

/** The call's exposures that a destination covers. One for `external` or `public` covers `unknown` too. */
export function exposuresCovered({ apps, tools, exposure }, call) {
  if ((apps && !overlap(apps, call.apps)) || (tools && !matchesGlob(tools, call.name))) return [];
  return call.exposures.filter(
    (each) => !exposure || exposure.includes(each) || (each === "unknown" && overlap(exposure, ["external", "public"])),
  );
}
