/** `headgate approvals`: lists held calls, and votes on them. */

import { type Command, Option } from "@commander-js/extra-typings";
import { printLines, printNote } from "@headgate/common/terminal";
import { REQUEST_STATUSES } from "@headgate/schemas";
import { z } from "zod";
import { exchange, readTarget, segment } from "../api.ts";
import { pathWith } from "../audit/filters.ts";
import { jsonLines } from "../json-text.ts";
import { printColumns, printYaml, timeOf } from "../print.ts";

export const APPROVALS = "/v1/tenant/me/agentic/approvals";

const Request = z.looseObject({
  request_id: z.string(),
  status: z.string(),
  agent_key: z.string(),
  session_id: z.string().nullable(),
  user: z.string().nullable(),
  tool_name: z.string(),
  route: z.string(),
  resource: z.string().nullable(),
  flow_violations: z.array(z.looseObject({ rule_id: z.string() })),
  lineage: z.array(z.string()),
  required_approvals: z.number(),
  approvals: z.array(z.looseObject({ approver: z.string(), reason: z.string() })),
  denied_by: z.string().nullable(),
  decision_reason: z.string().nullable(),
  created_at: z.number(),
  expires_at: z.number(),
});
type Request = z.infer<typeof Request>;

const quorumOf = ({ approvals, required_approvals }: Request): string => `${approvals.length} of ${required_approvals}`;
const rulesOf = ({ flow_violations }: Request): string => flow_violations.map(({ rule_id }) => rule_id).join(", ");
const saying = (name: string, reason: string | null): string => (reason ? `${name}: ${reason}` : name);

export function addApprovals(program: Command): void {
  const approvals = program.command("approvals").description("list, show, approve and deny held calls");

  approvals
    .command("list")
    .description("list requests, newest first")
    .addOption(new Option("--status <status>", "only these").choices([...REQUEST_STATUSES, "all"]).default("pending"))
    .option("--agent <id>", "only this agent's")
    .option("--session <id>", "only this session's")
    .option("--tool <name>", "only calls to this tool")
    .option("--rule <id>", "only those that this rule holds")
    .option("--limit <count>", "how many to list", "100")
    .option("--before <number>", "go on from where an earlier list ended")
    .option("--json", "print the server's answer")
    .action(async ({ status, agent, session, tool, rule, limit, before, json }) => {
      const filter = { agent_key: agent, session_id: session, tool_name: tool, rule_id: rule, limit, before };
      const path = pathWith(APPROVALS, { status: status === "all" ? undefined : status, ...filter });
      const Page = z.looseObject({ approvals: z.array(Request), total: z.number(), next: z.number().nullable() });
      const { answer: page, text } = await exchange(readTarget(), Page, "GET", path);
      if (json) return printLines(jsonLines(text));
      if (page.approvals.length === 0)
        return printLines([status === "all" ? "No requests." : `No ${status} requests.`]);
      printColumns(page.approvals, {
        ID: (held) => held.request_id,
        STATUS: (held) => held.status,
        APPROVALS: quorumOf,
        OPENED: (held) => timeOf(held.created_at),
        AGENT: (held) => held.agent_key,
        TOOL: (held) => held.tool_name,
        RULES: rulesOf,
      });
      if (page.next !== null) printNote(`There are ${page.total} in all. For the next ones, add --before ${page.next}`);
    });

  approvals
    .command("show")
    .description("show a request with its whole arguments, and the reads that held it")
    .argument("<id>")
    .option("--json", "print the server's answer")
    .action(async (id, { json }) => {
      const Shown = z.looseObject({ request: Request, tool_params_json: z.string().nullable() });
      const { answer: shown, text } = await exchange(readTarget(), Shown, "GET", `${APPROVALS}/${segment(id)}`);
      if (json) return printLines(jsonLines(text));
      printYaml(summaryOf(shown.request));
      if (shown.tool_params_json === null) return printNote("The arguments are shown to approver and admin keys only.");
      printLines(["arguments:", ...jsonLines(shown.tool_params_json).map((line) => `  ${line}`)]);
    });

  for (const [verb, description] of [
    ["approve", "approve a request; the agent can then make that one call, once"],
    ["deny", "deny a request, or void its approval"],
  ] as const) {
    approvals
      .command(verb)
      .description(description)
      .argument("<id>")
      .option("--approver <name>", "who votes; an approver key votes as itself, and needs none")
      .option("--reason <text>", "why, for the audit")
      .option("--json", "print the server's answer, with any grant")
      .action(async (id, { approver, reason, json }) => {
        const path = `${APPROVALS}/${segment(id)}/${verb}`;
        const Voted = z.looseObject({ request: Request, not_counted_because: z.string().nullable() });
        const { answer, text } = await exchange(readTarget(), Voted, "POST", path, { approver, reason });
        const { status } = answer.request;
        if (json) printLines(jsonLines(text));
        if (answer.not_counted_because !== null)
          throw new Error(`The vote does not count. ${answer.not_counted_because}.`);
        if (!json)
          printLines([
            status === "pending" ? `${id} has ${quorumOf(answer.request)} approvals.` : `${id} is ${status}.`,
          ]);
      });
  }
}

function summaryOf(held: Request): object {
  return {
    request: held.request_id,
    status: held.status,
    expires: timeOf(held.expires_at),
    agent: held.agent_key,
    user: held.user ?? undefined,
    session: held.session_id ?? undefined,
    rules: rulesOf(held),
    lineage: held.lineage,
    approvals: quorumOf(held),
    approved_by:
      held.approvals.length > 0 ? held.approvals.map(({ approver, reason }) => saying(approver, reason)) : undefined,
    denied_by: held.denied_by === null ? undefined : saying(held.denied_by, held.decision_reason),
    tool: held.tool_name,
    route: held.route || undefined,
    resource: held.resource ?? undefined,
  };
}
