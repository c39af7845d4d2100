import type { Command } from "@commander-js/extra-typings";
import { z } from "zod";
import { anything, FLOW_CONTROL, request, segment } from "../api.ts";
import { printJson, printTable, timeOf } from "../print.ts";

const Read = z.looseObject({
  at: z.number(),
  tool: z.string(),
  apps: z.array(z.string()),
  classification: z.string().nullable(),
  tags: z.array(z.string()),
  evidence: z.string(),
});

export function addSession(program: Command): void {
  const session = program.command("session").description("show or clear what a session has read");

  session
    .command("show", { isDefault: true })
    .description("list the session's reads, oldest first")
    .argument("<id>")
    .option("--json", "print the server's answer")
    .action(async (id, { json }) => {
      const answer = await request(
        z.looseObject({ records: z.array(Read) }),
        "GET",
        `${FLOW_CONTROL}/sessions/${segment(id)}`,
      );
      if (json) return printJson(answer);
      if (answer.records.length === 0) return console.log("The session holds nothing classified or tagged.");
      const rows = answer.records.map(({ at, tool, apps, classification, tags, evidence }) => [
        timeOf(at),
        tool,
        apps.join(", "),
        classification ?? "",
        tags.join(", "),
        evidence,
      ]);
      printTable(["AT", "TOOL", "APPS", "CLASSIFICATION", "TAGS", "EVIDENCE"], rows);
    });

  session
    .command("clear")
    .description("forget the session's reads; this is audited")
    .argument("<id>")
    .action(async (id) => {
      await request(anything, "DELETE", `${FLOW_CONTROL}/sessions/${segment(id)}`);
      console.log("The session is cleared.");
    });
}
