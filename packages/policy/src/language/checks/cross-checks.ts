/** The checks that concern two or more fields of a policy, which the schema cannot express. */

import { isRecord } from "@headgate/common/json";
import { UNMATCHED_RULE_ID } from "../built-in-rules.ts";
import { OPERATOR_NAMES } from "../condition-schema.ts";
import { POLICY_LIMITS as LIMITS } from "../limits.ts";
import { STORE_USES } from "../schema.ts";
import { DETECTED_TAGS, UNSCANNED_TAG } from "../tags.ts";
import { describeValue, didYouMean } from "../wording.ts";
import {
  type AppNames,
  checkAppNames,
  checkScope,
  entriesIn,
  type Fields,
  isSet,
  itemsIn,
  type Path,
  type Problems,
  sectionsIn,
  setsNone,
} from "./raw-policy.ts";

/** The fields that the conditions of one kind of entry may use. */
type ConditionFields = { readonly subjects: readonly string[]; readonly operators: readonly string[] };

const ON_ARGUMENTS: ConditionFields = { subjects: ["param"], operators: OPERATOR_NAMES };
const ON_ORIGINS: ConditionFields = { subjects: ["param"], operators: [...OPERATOR_NAMES, "from", "not_from"] };
const ON_OUTPUTS: ConditionFields = { subjects: ["param", "result"], operators: OPERATOR_NAMES };

function* checkSubject(entry: Fields, path: Path, { subjects }: ConditionFields): Problems {
  const given = subjects.filter((name) => entry[name] != null);
  if (given.length > 1) yield { path, message: "takes param or result, not both" };
  if (given.length > 0) return;
  yield subjects.length > 1
    ? { path, message: "needs param or result" }
    : { path: [...path, "param"], message: "required" };
}

function* checkCondition(condition: Fields, path: Path, allowed: ConditionFields): Problems {
  yield* checkSubject(condition, path, allowed);
  const used = allowed.operators.filter((operator) => condition[operator] != null);
  if (used.length === 1) return;
  const detail = used.length === 0 ? `one of ${allowed.operators.join(", ")}` : `got ${used.join(", ")}`;
  yield { path, message: `needs exactly one operator (${detail})` };
}

function hasOwnCondition(entry: Fields, { subjects, operators }: ConditionFields): boolean {
  return [...subjects, "as", ...operators].some((name) => entry[name] != null);
}

const whenOf = (entry: Fields, path: Path) => sectionsIn(entry.when, [...path, "when"], LIMITS.whenMax);
const unlessOf = (entry: Fields, path: Path) => sectionsIn(entry.unless, [...path, "unless"], LIMITS.unlessMax);

/** Checks an entry's `when` and `unless`. */
function* checkGuard(entry: Fields, path: Path, allowed: ConditionFields, defined: AppNames): Problems {
  for (const [condition, at] of whenOf(entry, path)) yield* checkCondition(condition, at, allowed);
  for (const [exception, at] of unlessOf(entry, path)) {
    if (hasOwnCondition(exception, allowed)) yield* checkCondition(exception, at, allowed);
    else if (setsNone(exception, ["tools", "apps", "agents", "exposure", "when"])) {
      yield { path: at, message: "an empty exception would lift every call: give it a condition, tools or apps" };
    }
    for (const [condition, inner] of whenOf(exception, at)) yield* checkCondition(condition, inner, allowed);
    yield* checkAppNames(exception, at, defined);
  }
}

/** Lists an entry and everything under it that may be a condition. */
function partsOf(entry: Fields): Fields[] {
  const owners = [entry, ...unlessOf(entry, []).map(([exception]) => exception)];
  return owners.flatMap((owner) => [owner, ...whenOf(owner, []).map(([condition]) => condition)]);
}

function* checkResources(policy: Fields, defined: AppNames): Problems {
  for (const [entry, path] of sectionsIn(policy.resources, ["resources"], LIMITS.resourcesMax)) {
    yield* checkScope(entry, path, defined);
    if (hasOwnCondition(entry, ON_OUTPUTS)) yield* checkCondition(entry, path, ON_OUTPUTS);
    yield* checkGuard(entry, path, ON_OUTPUTS, defined);
    const masks = entry.mask_values === true || isSet(entry.mask_tags);
    if (masks) yield* checkMasking(entry, path, policy);
    else if (setsNone(entry, ["classification", "tags"]) && entry.untrusted !== true) {
      yield { path, message: "needs a label: classification, tags or untrusted: true" };
    }
    if ((entry.access ?? "read") !== "read" && partsOf(entry).some(({ result }) => isSet(result))) {
      yield { path, message: "a call is judged before it has a result, so with `result` the access must be read" };
    }
  }
}

function* checkMasking(entry: Fields, path: Path, policy: Fields): Problems {
  if (entry.access === "send")
    yield { path, message: "an entry with access: send reads nothing, so it has nothing to mask" };
  if (partsOf(entry).some(({ result }) => isSet(result))) {
    yield {
      path,
      message: "an output is masked before its fields are read, so an entry that masks cannot test `result`",
    };
  }
  const found = [...DETECTED_TAGS, ...entriesIn(policy.tag_patterns, LIMITS.patternTagsMax).map(([tag]) => tag)];
  for (const [index, tag] of itemsIn(entry.mask_tags).entries()) {
    if (typeof tag !== "string" || found.includes(tag.trim())) continue;
    const message = `the scan finds no tag ${describeValue(tag)}, so nothing would be masked${didYouMean(tag, found)}`;
    yield { path: [...path, "mask_tags", index], message };
  }
}

function* checkTrustedFields(policy: Fields, defined: AppNames): Problems {
  for (const [entry, path] of sectionsIn(policy.trusted_fields, ["trusted_fields"], LIMITS.trustedFieldsMax)) {
    yield* checkScope(entry, path, defined);
    yield* checkGuard({ when: entry.when }, path, ON_ARGUMENTS, defined);
  }
}

function* checkStores(policy: Fields, defined: AppNames): Problems {
  for (const [name, store] of entriesIn(policy.stores, LIMITS.storesMax)) {
    const path = ["stores", name];
    if (!/^[a-z0-9_.:-]{1,64}$/.test(name) || name === "__proto__") {
      yield { path, message: "a store's name must be 1 to 64 lower-case letters, digits or _ . : -" };
    }
    if (!isRecord(store)) continue;
    if (!isSet(store.writes) || setsNone(store, ["reads", "sends"]))
      yield { path, message: "needs writes, and reads or sends" };
    for (const use of STORE_USES) {
      for (const [entry, at] of sectionsIn(store[use], [...path, use], LIMITS.listEntriesMax)) {
        yield* checkScope(entry, at, defined);
        const isWholeStore = use === "reads" && setsNone(entry, ["param", "result", "as"]);
        if (!isWholeStore) yield* checkSubject(entry, at, ON_OUTPUTS);
        if (use === "sends" && isSet(entry.result))
          yield { path: at, message: "a call is judged before it has a result: use param" };
      }
    }
  }
}

function* checkTagName(section: string, tag: string): Problems {
  const path = [section, tag];
  if (tag === "" || tag !== tag.trim() || tag.length > LIMITS.tagCharsMax) {
    yield { path, message: `a tag must be 1 to ${LIMITS.tagCharsMax} characters, with no space at either end` };
  }
  if (tag === "__proto__" || (section === "tag_patterns" && tag === UNSCANNED_TAG)) {
    yield { path, message: `the name '${tag}' is reserved` };
  }
}

function* checkTags(policy: Fields): Problems {
  for (const [tag] of entriesIn(policy.tag_classifications, LIMITS.classifiedTagsMax)) {
    yield* checkTagName("tag_classifications", tag);
  }
  for (const [tag, patterns] of entriesIn(policy.tag_patterns, LIMITS.patternTagsMax)) {
    yield* checkTagName("tag_patterns", tag);
    if (Array.isArray(patterns) && patterns.length === 0) {
      yield { path: ["tag_patterns", tag], message: "needs at least one pattern" };
    }
  }
}

function* checkApps(policy: Fields): Problems {
  const withResources = sectionsIn(policy.resources, [], LIMITS.resourcesMax).flatMap(([entry]) => itemsIn(entry.apps));
  for (const [name, app] of entriesIn(policy.apps, LIMITS.appsMax)) {
    const path = ["apps", name];
    if (!/^[a-z0-9_.:-]{1,64}$/.test(name)) {
      yield { path, message: "an app's name must be 1 to 64 lower-case letters, digits or _ . : -" };
    }
    if (name === "__proto__") yield { path, message: "the name '__proto__' is reserved" };
    if (!isRecord(app)) continue;
    if (setsNone(app, ["tools", "routes"])) yield { path, message: "needs at least one of tools or routes" };
    if (
      isSet(app.source_tools) &&
      !isSet(app.classification) &&
      app.untrusted !== true &&
      !withResources.includes(name)
    ) {
      yield { path, message: "source_tools has no effect without a classification" };
    }
  }
}

function* checkExposureRules(policy: Fields, defined: AppNames): Problems {
  for (const [index, rule] of itemsIn(policy.exposure_rules, LIMITS.exposureRulesMax).entries()) {
    if (!isRecord(rule)) continue;
    const path = ["exposure_rules", index];
    yield* checkScope(rule, path, defined);
    const needsOwn = hasOwnCondition(rule, ON_ARGUMENTS) || setsNone(rule, ["when", "unless"]);
    if (needsOwn) yield* checkCondition(rule, path, ON_ARGUMENTS);
    yield* checkGuard(rule, path, ON_ARGUMENTS, defined);
  }
}

function* checkRules(policy: Fields, defined: AppNames): Problems {
  const ids = new Set<unknown>();
  for (const [index, rule] of itemsIn(policy.rules, LIMITS.rulesMax).entries()) {
    if (!isRecord(rule)) continue;
    const path = ["rules", index];
    if (typeof rule.id === "string" && ids.has(rule.id))
      yield { path, message: `duplicate id ${describeValue(rule.id)}` };
    ids.add(rule.id);
    if (rule.id === UNMATCHED_RULE_ID && isSet(policy.unmatched_tools)) {
      yield { path, message: `the id '${UNMATCHED_RULE_ID}' is that of the setting of this name` };
    }
    const testsSession = !setsNone(rule.source, ["apps", "classifications", "min_classification", "tags"]);
    const testsReference = !setsNone(rule.source, ["reference_labels"]);
    if (testsSession && testsReference && isRecord(rule.source)) {
      yield {
        path: [...path, "source"],
        message: "reference_labels tests a call's references, not the session: give it a rule of its own",
      };
    } else if (!testsSession && !testsReference && !isSet(rule.after)) {
      yield {
        path: [...path, "source"],
        message:
          "set at least one of apps, classifications, min_classification or tags (an empty source would match every read), or give the rule an `after`",
      };
    }
    if (setsNone(rule.destination, ["apps", "tools", "exposure"])) {
      yield { path: [...path, "destination"], message: "set at least one of apps, tools or exposure" };
    }
    yield* checkAppNames(rule.source, [...path, "source"], defined);
    yield* checkAppNames(rule.destination, [...path, "destination"], defined);
    yield* checkGuard(rule, path, ON_ORIGINS, defined);
  }
}

function* checkReferences(policy: Fields): Problems {
  for (const [index, entry] of itemsIn(policy.references, LIMITS.referenceEntriesMax).entries()) {
    if (!isRecord(entry)) continue;
    const path = ["references", index];
    if (setsNone(entry, ["tools", "routes"])) yield { path, message: "needs at least one of tools or routes" };
    if (setsNone(entry, ["takes", "issues", "action", "resource_kind"])) {
      yield { path, message: "needs at least one of takes, issues, action or resource_kind" };
    }
  }
}

/**
 * Yields the cross-field errors of a policy as it was written. It is lazy, so the work stops at the limit on errors.
 */
export function* crossCheck(policy: unknown): Problems {
  if (!isRecord(policy)) return;
  const apps = policy.apps ?? {};
  const names = isRecord(apps) ? Object.keys(apps) : undefined;
  const defined = names && names.length <= LIMITS.appsMax ? new Set(names) : undefined;
  yield* checkTags(policy);
  yield* checkApps(policy);
  yield* checkExposureRules(policy, defined);
  yield* checkRules(policy, defined);
  yield* checkReferences(policy);
  yield* checkResources(policy, defined);
  yield* checkStores(policy, defined);
  yield* checkTrustedFields(policy, defined);
}

/** Counts the conditions before any is validated, since each may have a regex to compile. */
export function hasTooManyConditions(policy: unknown): boolean {
  if (!isRecord(policy)) return false;
  const entries = ["rules", "exposure_rules", "resources", "trusted_fields"].flatMap((name) =>
    sectionsIn(policy[name], [], LIMITS.rulesMax),
  );
  return entries.reduce((count, [entry]) => count + partsOf(entry).length - 1, 0) > LIMITS.conditionsMax;
}
