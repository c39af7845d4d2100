/** `headgate mcp`: starts the stdio bridge to the gateway. */

import type { Command } from "@commander-js/extra-typings";
import { readOwnTarget, segment } from "../api.ts";

export function addMcp(program: Command): void {
  program
    .command("mcp")
    .description("serve a gateway route on standard input and output, for a desktop MCP client")
    .argument("<route>")
    .option("--agent <id>", "the agent that calls, if the key is bound to none")
    .option("--role <role>", "its user's role")
    .action(async (route, { agent, role }) => {
      const { url, key } = readOwnTarget();
      const headers = {
        authorization: `Bearer ${key}`,
        ...(agent && { "x-agent-key": agent }),
        ...(role && { "x-user-role": role }),
      };
      // Loaded here, so that the other commands start quickly.
      const { bridge } = await import("../bridge.ts");
      await bridge(new URL(`${url}/gateway/${segment(route)}/mcp`), headers);
    });
}
