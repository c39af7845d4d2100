/**
 * Measures which rules the stories cover. A rule is covered if a story that passes would fail without it. It is not
 * enough that the rule fired, since another may have decided.
 */
import { compilePolicy, type Policy } from "@headgate/policy";
import { type PlayResult, play } from "./play.ts";
import type { PreparedStory } from "./prepare.ts";

export type PassedStory = Pick<PlayResult, "fired"> & { readonly prepared: PreparedStory };

export type Coverage = {
  /** The percentage of enabled rules and exposure rules that are covered, rounded down to a tenth. */
  readonly percent: number;
  readonly rules: { readonly total: number; readonly uncovered: readonly string[] };
  readonly exposure_rules: {
    readonly total: number;
    readonly uncovered: readonly { readonly index: number; readonly description: string }[];
  };
};

export function measureCoverage(policy: Policy, passed: readonly PassedStory[]): Coverage {
  const failsUnder = (changed: Policy, { prepared }: PassedStory) => play(prepared, changed).mismatch !== null;

  const enabled = policy.rules.filter((rule) => rule.enabled);
  const rules = enabled.filter((rule) => {
    const without = { ...policy, rules: policy.rules.filter((other) => other !== rule) };
    return !passed.some((story) => story.fired.has(rule.id) && failsUnder(without, story));
  });

  const exposureRules = policy.exposure_rules.flatMap((rule, index) => {
    const without = { ...policy, exposure_rules: policy.exposure_rules.toSpliced(index, 1) };
    const alone = compilePolicy({ ...policy, exposure_rules: [rule], rules: [] });
    const hits = (each: PreparedStory[number]) => {
      if (each.kind !== "cue") return false;
      const { use, contents } = each.call;
      return alone.forTool(use.tool, use.route).exposureOf(contents.arguments, contents.resource()) === rule.exposure;
    };
    if (passed.some((story) => story.prepared.some(hits) && failsUnder(without, story))) return [];
    return [
      {
        index,
        description: rule.description ?? `${rule.param ?? "conditions"} of ${[...rule.apps, ...rule.tools].join(", ")}`,
      },
    ];
  });

  const total = enabled.length + policy.exposure_rules.length;
  const covered = total - rules.length - exposureRules.length;
  return {
    percent: total === 0 ? 100 : Math.floor((covered * 1000) / total) / 10,
    rules: { total: enabled.length, uncovered: rules.map(({ id }) => id) },
    exposure_rules: { total: policy.exposure_rules.length, uncovered: exposureRules },
  };
}
