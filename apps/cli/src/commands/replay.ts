/** `headgate replay`: tries a policy on history. */

import type { Command } from "@commander-js/extra-typings";
import { printJson, printLines } from "@headgate/common/terminal";
import { readPolicyFile } from "../policy-file.ts";
import { printColumns, timeOf } from "../print.ts";
import { cancelJob, listJobs } from "../replay-job.ts";
import { showReport } from "../report/show-report.ts";
import * as option from "./history-options.ts";

export function addReplay(program: Command): void {
  const replay = program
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
      option.checkOneStandardInput({ policy: options.policy, baseline: options.baseline, from: options.from });
      const policy = options.policy === undefined ? null : await readPolicyFile(options.policy);
      const baseline = options.baseline === undefined ? null : await readPolicyFile(options.baseline);
      const report = await option.replayChosen(options, { policy, baseline });
      const name = options.policy === "-" ? "a policy" : (options.policy ?? "the policies that were in force");
      await showReport(report, options, `Replay of ${name}`);
    });

  replay
    .command("list")
    .description("list the server's latest replay jobs, newest first")
    .option("--json", "print them as JSON")
    .action(async ({ json }) => {
      const jobs = await listJobs();
      if (json) return printJson(jobs);
      printColumns(jobs, {
        ID: (job) => job.id,
        CREATED: (job) => timeOf(job.created_at),
        STATUS: (job) => job.status,
        PROGRESS: (job) => `${Math.floor(job.progress * 100)}%`,
        ERROR: (job) => job.error,
      });
    });

  replay
    .command("cancel")
    .description("cancel a replay job")
    .argument("<id>")
    .action(async (id) => {
      const { status } = await cancelJob(id);
      printLines([status === "cancelled" ? "The replay is cancelled." : `The replay had already ended: ${status}.`]);
    });
}
