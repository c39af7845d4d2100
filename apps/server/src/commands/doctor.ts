/** The `headgate doctor` command, and how it prints its findings. */

import type { Command } from "@commander-js/extra-typings";
import { printJson, printLines } from "@headgate/common/terminal";

const NAME_WIDTH = "sealing-keys".length;

/** Adds `headgate doctor` to the program. */
export function addDoctor(program: Command, version: string): void {
  program
    .command("doctor")
    .description(
      "check the log, files, Redis, keys and policies that a server with these settings would use, and change nothing",
    )
    .option("--strict", "exit with 2 on a warning too")
    .option("--full", "check every retained record, and not only the newest or a sample")
    .option("--json", "print the findings as JSON")
    .action(async ({ strict, full, json }) => {
      // Loaded here, so that the other commands start quickly.
      const { runDoctor } = await import("../doctor/doctor.ts");
      const findings = await runDoctor(process.env, version, full === true);
      const lines = findings.flatMap(({ status, check, found, mend }) => {
        const label = `${status.toUpperCase().padEnd(4)}  ${check.padEnd(NAME_WIDTH)}  `;
        return [label + found, ...(mend === null ? [] : [`${"mend: ".padStart(label.length)}${mend}`])];
      });
      if (json) printJson({ findings });
      else printLines(lines);
      if (findings.some(({ status }) => status === "fail" || (strict && status === "warn"))) process.exitCode = 2;
    });
}
