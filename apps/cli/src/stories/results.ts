/** Runs files of stories. The results are what `--json` prints. */

import { messageOf } from "@headgate/common/errors";
import type { Action, CallResult } from "@headgate/engine/replay";
import { compilePolicy, type Exposure, type Policy, placeholderRulesOf } from "@headgate/policy";
import type { Source } from "@headgate/schemas";
import { type Coverage, measureCoverage, type PassedStory } from "./coverage.ts";
import { type Mismatch, play } from "./play.ts";
import { policySourceOf } from "./policy-source.ts";
import { prepareStory } from "./prepare.ts";
import { readStoryFile } from "./story-file.ts";

export type StoryFailure = {
  readonly step: number;
  readonly line: number;
  readonly tool: string;
  /** The action is null if the step has no `expect`, and only had to be allowed. */
  readonly expected: { readonly action: Action | null; readonly rules: readonly string[] };
  readonly got: CallResult;
  readonly apps: readonly string[];
  readonly exposure: Exposure;
  readonly lineage: readonly Pick<Source, "tool" | "apps" | "classification" | "tags" | "scope">[];
  readonly notes: readonly string[];
};

export type StoryResult = {
  readonly file: string;
  readonly name: string;
  readonly line: number;
  readonly failure: StoryFailure | null;
};

export type Results = {
  readonly ok: boolean;
  readonly passed: number;
  readonly failed: number;
  readonly min_coverage: number;
  readonly stories: readonly StoryResult[];
  /** Files that name the same policy count together. */
  readonly coverage: readonly ({ readonly policy: string } & Coverage)[];
};

export type Options = { readonly policy?: string; readonly minCoverage?: number };

export async function runStoryFiles(paths: readonly string[], options: Options): Promise<Results> {
  if ([...paths, options.policy].filter((path) => path === "-").length > 1) {
    throw new Error("only one file can come from standard input");
  }
  const policies = new Map<
    string,
    { readonly name: string; readonly policy: Policy; readonly passed: PassedStory[] }
  >();
  const stories: StoryResult[] = [];
  for (const path of paths) {
    const file = await readStoryFile(path);
    const { key, name, load } = policySourceOf(file, path, options.policy);
    const tested = policies.get(key) ?? { name, policy: await load(), passed: [] };
    policies.set(key, tested);
    for (const story of file.stories) {
      const prepared = await prepareStory(story, tested.policy).catch((error) => {
        throw new Error(`${file.name}: ${messageOf(error)}`);
      });
      const { mismatch, fired } = play(prepared, tested.policy);
      if (!mismatch) tested.passed.push({ prepared, fired });
      stories.push({
        file: file.name,
        name: story.name,
        line: story.line,
        failure: mismatch && failureOf(mismatch, tested.policy),
      });
    }
  }

  const coverage = [...policies.values()].map(({ name, policy, passed }) => ({
    policy: name,
    ...measureCoverage(policy, passed),
  }));
  const failed = stories.filter(({ failure }) => failure).length;
  const { minCoverage = 0 } = options;
  const ok = failed === 0 && coverage.every(({ percent }) => percent >= minCoverage);
  return { ok, passed: stories.length - failed, failed, min_coverage: minCoverage, stories, coverage };
}

function failureOf({ expectedCall, got, lineage }: Mismatch, policy: Policy): StoryFailure {
  const { use, contents } = expectedCall.call;
  const toolPolicy = compilePolicy(policy).forTool(use.tool, use.route);
  const notes = expectedCall.rule.flatMap((id) => {
    const rule = [...policy.rules, ...placeholderRulesOf(policy)].find((each) => each.id === id);
    return rule?.enabled ? [] : [rule ? `the rule '${id}' is disabled` : `the policy has no rule '${id}'`];
  });
  if (expectedCall.wrongOutput)
    notes.push(`the model would get ${expectedCall.wrongOutput.got}, and not ${expectedCall.wrongOutput.expected}`);
  return {
    step: expectedCall.number,
    line: expectedCall.line,
    tool: use.tool,
    expected: { action: expectedCall.expect ?? null, rules: expectedCall.rule },
    got: { action: got.action, rules: got.rules },
    apps: toolPolicy.apps,
    exposure: toolPolicy.exposureOf(contents.arguments, contents.resource()),
    lineage: lineage.map(({ tool, apps, classification, tags, scope }) => ({
      tool,
      apps,
      classification,
      tags,
      scope,
    })),
    notes: policy.enabled ? notes : ["the policy has enabled: false, and judges nothing", ...notes],
  };
}
