/** `headgate agents`: registers, lists and removes agents. */

import type { Command } from "@commander-js/extra-typings";
import { printJson, printLines, printTable } from "@headgate/common/terminal";
import { z } from "zod";
import { anything, request, segment } from "../api.ts";

export const REGISTRY = "/v1/agents/registry";

const Agent = z.looseObject({ agent_id: z.string(), status: z.string(), tools: z.array(z.string()) });

export function addAgents(program: Command): void {
  const agents = program.command("agents").description("register, list and remove the agents that may call tools");

  agents
    .command("register")
    .description("register an agent: calls from any other are blocked")
    .argument("<id>", "the agent_key of its calls")
    .requiredOption("--tools <globs>", "the tools that it may use, with commas between; '*' is every tool")
    .action(async (agent_id, { tools }) => {
      await request(anything, "POST", REGISTRY, { agent_id, tools: tools.split(",").map((tool) => tool.trim()) });
      printLines([`Registered ${agent_id}.`]);
    });

  agents
    .command("list")
    .description("list the tenant's agents")
    .option("--json", "print the server's answer")
    .action(async ({ json }) => {
      // This is not a zod record, which would leave out an agent named __proto__.
      const answer = await request(z.looseObject({ agents: z.instanceof(Object) }), "GET", REGISTRY);
      if (json) return printJson(answer);
      const all = z.array(Agent).parse(Object.values(answer.agents));
      printTable(
        ["ID", "STATUS", "TOOLS"],
        all.map(({ agent_id, status, tools }) => [agent_id, status, tools.join(", ")]),
      );
    });

  agents
    .command("remove")
    .description("remove an agent")
    .argument("<id>")
    .action(async (id) => {
      await request(anything, "DELETE", `${REGISTRY}/${segment(id)}`);
      printLines([`Removed ${id}.`]);
    });
}
