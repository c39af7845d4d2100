import type { Command } from "@commander-js/extra-typings";
import { readPolicyFile } from "../policy-file.ts";
import { showReport } from "../report/showing.ts";
import * as option from "./history-options.ts";

export function addReplay(program: Command): void {
  program
    .command("replay")
    .description("show what a policy would have done to the calls so far")
    .option("--policy <file>", "the candidate, as JSON or YAML; without it, the policies that were in force")
    .option("--baseline <file>", "compare with this policy, and not with the recorded answers")
    .addOption(option.enforce())
    .addOption(option.since())
    .addOption(option.until())
    .option("--agent <id>", "count only this agent's calls")
    .option("--session <id>", "count only this session's calls")
    .addOption(option.from())
    .addOption(option.json())
    .addOption(option.html())
    .addOption(option.failOn())
    .action(async (options) => {
      if ([options.policy, options.baseline, options.from].filter((file) => file === "-").length > 1) {
        throw new Error("only one of --policy, --baseline and --from can be standard input");
      }
      const policy = options.policy === undefined ? null : await readPolicyFile(options.policy);
      const baseline = options.baseline === undefined ? null : await readPolicyFile(options.baseline);
      const report = await option.replayChosen(options, { policy, baseline });
      const name = options.policy === "-" ? "a policy" : (options.policy ?? "the policies that were in force");
      await showReport(report, options, `Replay of ${name}`);
    });
}
