/** `headgate session`: shows and clears what a session has read. */

import type { Command } from "@commander-js/extra-typings";
import { printJson } from "@headgate/common/terminal";
import { z } from "zod";
import { anything, FLOW_CONTROL, request, segment } from "../api.ts";
import { printColumns, timeOf } from "../print.ts";
import { wholeNumber } from "../whole-number.ts";

const pathOf = (id: string): string => `${FLOW_CONTROL}/sessions/${segment(id)}`;

const Read = z.looseObject({
  record_id: z.number(),
  repeats: z.number(),
  at: z.number(),
  tool: z.string(),
  apps: z.array(z.string()),
  classification: z.string().nullable(),
  tags: z.array(z.string()),
  untrusted: z.boolean(),
  evidence: z.string(),
});

export function addSession(program: Command): void {
  const session = program.command("session").description("show or clear what a session has read, or dismiss a finding");

  session
    .command("show", { isDefault: true })
    .description("list the session's reads, oldest first")
    .argument("<id>")
    .option("--json", "print the server's answer")
    .action(async (id, { json }) => {
      const answer = await request(z.looseObject({ records: z.array(Read) }), "GET", pathOf(id));
      if (json) return printJson(answer);
      if (answer.records.length === 0) return console.log("The session holds nothing classified, tagged or untrusted.");
      printColumns(answer.records, {
        RECORD: (read) => read.record_id,
        AT: (read) => timeOf(read.at),
        TOOL: (read) => read.tool,
        APPS: (read) => read.apps.join(", "),
        CLASSIFICATION: (read) => [read.classification, read.untrusted && "untrusted"].filter(Boolean).join(", "),
        TAGS: (read) => read.tags.join(", "),
        EVIDENCE: (read) => read.evidence,
        REPEATS: (read) => read.repeats,
      });
    });

  session
    .command("clear")
    .description("forget the session's reads; this is audited")
    .argument("<id>")
    .action(async (id) => {
      await request(anything, "DELETE", pathOf(id));
      console.log("The session is cleared.");
    });

  session
    .command("dismiss")
    .description("take a false finding off one record, and leave the rest; this is audited")
    .argument("<id>")
    .argument("<record>", "its number in `session show`", wholeNumber("A record"))
    .requiredOption("--reason <text>", "why the finding is false")
    .option("--tags <tags>", "only these of its tags, with commas between")
    .option("--repeats <count>", "how many of the record's reads were false", wholeNumber("A count"), 1)
    .action(async (id, record, { reason, tags, repeats }) => {
      const body = { record_id: record, reason, tags: tags?.split(",").map((tag) => tag.trim()), repeats };
      await request(anything, "POST", `${pathOf(id)}/dismiss`, body);
      console.log("The finding is dismissed.");
    });
}
