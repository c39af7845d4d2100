/** `headgate mandates`: issues, shows and revokes mandates. */

import { type Command, InvalidArgumentError } from "@commander-js/extra-typings";
import { printJson, printLines, printNote } from "@headgate/common/terminal";
import { z } from "zod";
import { commaList, request, segment } from "../api.ts";
import { printColumns } from "../print.ts";
import { wholeNumber } from "../whole-number.ts";
import { addList } from "./collections.ts";

const MANDATES = "/api/mandates";

const Mandate = z.looseObject({
  mandateId: z.string(),
  status: z.string(),
  agentPrincipal: z.string(),
  purposeId: z.string(),
  expiresAt: z.string(),
});
const Run = z.looseObject({
  runId: z.string(),
  status: z.string(),
  agentPrincipal: z.string(),
  parentRunId: z.string().nullable(),
  issuedAt: z.string(),
});
const Receipt = z.looseObject({
  id: z.string(),
  tool: z.string(),
  decision: z.string(),
  outcome: z.string(),
  code: z.string().nullable(),
  ruleId: z.string().nullable(),
  causedByReceiptIds: z.array(z.string()),
});
const next = z.number().nullable();

function addBudget(text: string, earlier: readonly object[] = []): object[] {
  const [, tool, calls] = /^(.+)=(\d{1,15})$/.exec(text) ?? [];
  if (tool === undefined) throw new InvalidArgumentError("A budget is like mail_*=10.");
  return [...earlier, { tool, maxCalls: Number(calls) }];
}

export function addMandates(program: Command): void {
  const mandates = program.command("mandates").description("issue, list and revoke mandates, and show their evidence");

  mandates
    .command("issue")
    .description("issue a mandate, and print its id")
    .requiredOption("--agent <id>", "the agent that it is for")
    .requiredOption("--purpose <name>", "what it is for")
    .requiredOption("--tools <patterns>", "what it permits, with commas between; a name may end in *")
    .option("--budget <pattern=calls>", "a limit that all its runs share; repeat it for more", addBudget)
    .option("--owner <user>", "the user whom it acts for")
    .option("--role <role>", "that user's role")
    .option("--ttl <seconds>", "how long it lasts; a day by default", wholeNumber("A lifetime"))
    .action(async ({ agent, purpose, tools, budget, owner, role, ttl }) => {
      const body = {
        agentId: agent,
        purposeId: purpose,
        permissions: commaList(tools),
        budgets: budget,
        ownerPrincipal: owner,
        userRole: role,
        ttlSeconds: ttl,
      };
      printLines([(await request(z.object({ mandate: Mandate }), "POST", MANDATES, body)).mandate.mandateId]);
    });

  addList(mandates, "list the latest 100 mandates", MANDATES, z.looseObject({ mandates: z.array(Mandate) }), (answer) =>
    printColumns(answer.mandates, {
      ID: (mandate) => mandate.mandateId,
      STATUS: (mandate) => mandate.status,
      AGENT: (mandate) => mandate.agentPrincipal,
      PURPOSE: (mandate) => mandate.purposeId,
      EXPIRES: (mandate) => mandate.expiresAt,
    }),
  );

  mandates
    .command("runs")
    .description("list a mandate's latest 100 runs")
    .argument("<mandate>")
    .option("--json", "print the server's answer")
    .action(async (id, { json }) => {
      const answer = await request(z.looseObject({ runs: z.array(Run) }), "GET", `${MANDATES}/${segment(id)}/runs`);
      if (json) return printJson(answer);
      printColumns(answer.runs, {
        ID: (run) => run.runId,
        STATUS: (run) => run.status,
        AGENT: (run) => run.agentPrincipal,
        PARENT: (run) => run.parentRunId,
        STARTED: (run) => run.issuedAt,
      });
    });

  mandates
    .command("evidence")
    .description("list the receipts of every call in a run's context")
    .argument("<run>")
    .option("--after <number>", "go on from where an earlier list ended", wholeNumber("A place"))
    .option("--json", "print the server's answer")
    .action(async (id, { after = 0, json }) => {
      const Evidence = z.looseObject({ evidence: z.looseObject({ receipts: z.array(Receipt), next }) });
      const answer = await request(Evidence, "GET", `/api/runs/${segment(id)}/evidence?after=${after}`);
      if (json) return printJson(answer);
      printColumns(answer.evidence.receipts, {
        RECEIPT: (receipt) => receipt.id,
        TOOL: (receipt) => receipt.tool,
        DECISION: (receipt) => receipt.decision,
        OUTCOME: (receipt) => receipt.outcome,
        WHY: (receipt) => receipt.ruleId ?? receipt.code,
        "CAUSED BY": (receipt) => receipt.causedByReceiptIds.join(", "),
      });
      if (answer.evidence.next !== null) printNote(`For the next ones, add --after ${answer.evidence.next}`);
    });

  mandates
    .command("revoke")
    .description("revoke a mandate and all its runs")
    .argument("<id>")
    .option("--run", "the id is a run's: revoke that, and the runs below it")
    .option("--reason <text>", "why, for the audit")
    .action(async (id, { run, reason }) => {
      const path = `${run ? "/api/runs" : MANDATES}/${segment(id)}/revoke`;
      const { affectedRunIds } = await request(z.object({ affectedRunIds: z.array(z.string()) }), "POST", path, {
        reason,
      });
      printLines([`Revoked. Runs ended: ${affectedRunIds.length}.`]);
    });
}
