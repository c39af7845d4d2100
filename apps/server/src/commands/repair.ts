/** The `headgate repair` command. */

import type { Command } from "@commander-js/extra-typings";

/** Adds `headgate repair` to the program. */
export function addRepair(program: Command, version: string): void {
  program
    .command("repair")
    .description("fix a damaged embedded log or spool in HEADGATE_DATA_DIR, while no server uses it")
    .option("--accept-loss", "go on without the records that cannot be rebuilt")
    .action(async ({ acceptLoss }) => {
      // Loaded here, so that the other commands start quickly.
      const { repair } = await import("../repair/repair.ts");
      await repair(process.env, version, acceptLoss === true);
    });
}
