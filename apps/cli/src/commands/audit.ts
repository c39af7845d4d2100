/** `headgate audit`: searches, follows, exports and verifies the audit. */

import { type Command, Option } from "@commander-js/extra-typings";
import { printJson } from "@headgate/common/terminal";
import { EXPORT_FORMATS } from "@headgate/schemas";
import { anything, request } from "../api.ts";
import { AUDIT, pathWith, queryOf, withFilters } from "../audit/filters.ts";
import { follow, search } from "../audit/search.ts";
import { verify } from "../audit/verify.ts";
import { JSON_LINES, saveDownload } from "../download.ts";
import { wholeNumber } from "../whole-number.ts";

const CONTENT_TYPES = { csv: "text/csv", jsonl: JSON_LINES };

export function addAudit(program: Command): void {
  const audit = program.command("audit").description("search the audit trail, export it and verify it");

  withFilters(audit.command("search", { isDefault: true }))
    .description("show decisions, approvals and admin actions, newest first; `headgate audit` alone does this")
    .option("--limit <count>", "how many", wholeNumber("A limit"), 50)
    .option("--before <cursor>", "go on from an earlier search")
    .addOption(
      new Option("-f, --follow", "show the latest, oldest first, and then each new one").conflicts(["until", "before"]),
    )
    .option("--json", "print each event as a line of JSON")
    .action((options) => (options.follow ? follow : search)(queryOf(options), options));

  withFilters(audit.command("export"))
    .description("write every event that matches, oldest first")
    .addOption(new Option("--format <format>", "by default the ending of --out, or else jsonl").choices(EXPORT_FORMATS))
    .option("-o, --out <file>", "a new file, which only you can read; standard output by default")
    .action(({ format: chosen, out, ...filters }) => {
      const format = chosen ?? (out?.toLowerCase().endsWith(".csv") ? "csv" : "jsonl");
      const path = pathWith(`${AUDIT}/export`, { ...queryOf(filters), format });
      return saveDownload({ path, contentType: CONTENT_TYPES[format], what: "the events" }, out);
    });

  audit
    .command("verify")
    .description("check the chain of decisions: exits with 0 if intact, 2 if broken, and 1 if it could not check")
    .option("--checkpoint <file>", "hold the log to this kept checkpoint and its key; - is standard input")
    .option("--json", "print the server's answer")
    .action(verify);

  audit
    .command("checkpoint")
    .description("print the latest signed checkpoint and its public key, to be kept elsewhere")
    .action(async () => printJson(await request(anything, "GET", `${AUDIT}/checkpoint`)));
}
