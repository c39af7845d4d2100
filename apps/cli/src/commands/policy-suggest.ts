/** `headgate policy suggest`: drafts a policy from the tools that history shows. */

import type { Command } from "@commander-js/extra-typings";
import { Failure } from "@headgate/common/errors";
import { printLines } from "@headgate/common/terminal";
import { type Policy, validateStoredPolicy } from "@headgate/policy";
import { z } from "zod";
import { FLOW_CONTROL, request } from "../api.ts";
import { readPolicyFile } from "../policy-file.ts";
import { draftPolicy } from "../suggest/draft.ts";
import * as option from "./history-options.ts";

export function addPolicySuggest(policy: Command): void {
  policy
    .command("suggest")
    .description("print a first draft of apps, from the tools seen in history")
    .option("--policy <file>", "add to this policy; by default to the server's, and with --from to none")
    .addOption(option.since())
    .addOption(option.until())
    .option("--agent <id>", "only this agent's tools")
    .addOption(option.from())
    .action(async (options) => {
      option.checkOneStandardInput({ policy: options.policy, from: options.from });
      const saved = options.policy === undefined ? await savedPolicy(options) : await readPolicyFile(options.policy);
      const report = await option.replayChosen(options, { policy: saved ?? validOrThrown({}), baseline: null });
      if (report.by_tool.length === 0) throw new Error("the history has no call to draft a policy from");
      printLines(draftPolicy(report, saved).trimEnd().split("\n"));
    });
}

async function savedPolicy({ from }: option.HistoryChoice): Promise<Policy | null> {
  if (from !== undefined) return null;
  const { policy } = await request(z.object({ policy: z.unknown() }), "GET", `${FLOW_CONTROL}/policy`);
  return policy === null ? null : validOrThrown(policy);
}

function validOrThrown(input: unknown): Policy {
  const result = validateStoredPolicy(input);
  if (!result.valid) throw new Failure("this release cannot read the server's policy", result.errors);
  return result.policy;
}
