/** `headgate export`: downloads a tenant's history as a trace. */

import type { Command } from "@commander-js/extra-typings";
import { FLOW_CONTROL } from "../api.ts";
import { pathWith, queryOf } from "../audit/filters.ts";
import { JSON_LINES, saveDownload } from "../download.ts";
import * as option from "./history-options.ts";

export function addExport(program: Command): void {
  program
    .command("export")
    .description("write the history as JSON Lines for `replay --from`, with the calls' arguments in clear")
    .addOption(option.since())
    .addOption(option.until())
    .option("-o, --out <file>", "a new file, which only you can read; standard output by default")
    .action(async ({ out, ...window }) => {
      const path = pathWith(`${FLOW_CONTROL}/history`, queryOf(window));
      await saveDownload({ path, contentType: JSON_LINES, what: "the history" }, out);
    });
}
