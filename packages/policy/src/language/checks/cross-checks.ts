/** The checks that concern two or more fields of a policy, which the schema cannot express. */

import { isRecord } from "@headgate/common/json";
import { UNMATCHED_RULE_ID } from "../built-in-rules.ts";
import { POLICY_LIMITS as LIMITS } from "../limits.ts";
import { UNSCANNED_TAG } from "../tags.ts";
import { describeValue } from "../wording.ts";
import {
  checkCondition,
  checkGuard,
  checkResources,
  checkStores,
  checkTrustedFields,
  hasOwnCondition,
  ON_ARGUMENTS,
  ON_ORIGINS,
} from "./condition-checks.ts";
import {
  type AppNames,
  checkAppNames,
  checkScope,
  entriesIn,
  type Fields,
  isSet,
  itemsIn,
  type Problems,
  sectionsIn,
  setsNone,
} from "./raw-policy.ts";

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
