/** `headgate agents`: registers, lists and removes agents. */

import type { Command } from "@commander-js/extra-typings";
import { printLines, printTable } from "@headgate/common/terminal";
import { z } from "zod";
import { anything, commaList, request } from "../api.ts";
import { addList, addRemove } from "./collections.ts";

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
      await request(anything, "POST", REGISTRY, { agent_id, tools: commaList(tools) });
      printLines([`Registered ${agent_id}.`]);
    });

  // The agents are not read as a zod record, which would leave out an agent named __proto__.
  addList(agents, "list the tenant's agents", REGISTRY, z.looseObject({ agents: z.instanceof(Object) }), (answer) => {
    const all = z.array(Agent).parse(Object.values(answer.agents));
    const rows = all.map(({ agent_id, status, tools }) => [agent_id, status, tools.join(", ")]);
    printTable(["ID", "STATUS", "TOOLS"], rows);
  });

  addRemove(agents, "remove an agent", REGISTRY, "<id>");
}
