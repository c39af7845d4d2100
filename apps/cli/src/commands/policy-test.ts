/** `headgate policy test`: plays stories against a policy. */

import { type Command, InvalidArgumentError } from "@commander-js/extra-typings";
import { printJson, printLines } from "@headgate/common/terminal";
import { runStoryFiles } from "../stories/results.ts";
import { resultLines } from "../stories/results-text.ts";

const EXIT_FAILED = 2;

export function addPolicyTest(policy: Command): void {
  policy
    .command("test")
    .description("run stories of calls and expected decisions, with no server")
    .argument("<files...>", "YAML stories; - reads standard input")
    .option("--policy <file>", "test this policy, in place of the one that each file names")
    .option("--min-coverage <percent>", "fail if the stories cover less of the policy's rules", percentOf)
    .option("--json", "print the results as JSON")
    .addHelpText("after", "\nIt exits with 2 if a story fails or coverage is too low, and with 1 on an error.")
    .action(async (files, options) => {
      const results = await runStoryFiles(files, options);
      if (options.json) printJson(results);
      else printLines(resultLines(results));
      if (!results.ok) process.exitCode = EXIT_FAILED;
    });
}

function percentOf(text: string): number {
  const percent = Number.parseFloat(text);
  // A fraction such as 0.9, meant as 90, would make a gate that nothing fails.
  if (/^\d+(\.\d)?%?$/.test(text) && (percent === 0 || percent >= 1) && percent <= 100) return percent;
  throw new InvalidArgumentError("A percentage runs up to 100, as in 90 or 87.5.");
}
