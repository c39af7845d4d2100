import type { Command } from "@commander-js/extra-typings";

export function addRepair(program: Command, version: string): void {
  program
    .command("repair")
    .description("mend a damaged embedded log or spool in HEADGATE_DATA_DIR, while no server uses it")
    .option("--accept-loss", "go on without the records that cannot be rebuilt")
    .action(async ({ acceptLoss }) => {
      // Loaded here, so that the other commands start quickly.
      const { repair } = await import("../repair/repair.ts");
      await repair(process.env, version, acceptLoss === true);
    });
}
