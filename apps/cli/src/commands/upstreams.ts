/** `headgate upstreams`: manages the MCP servers behind the gateway. */

import type { Command } from "@commander-js/extra-typings";
import { printLines, printTable } from "@headgate/common/terminal";
import { z } from "zod";
import { anything, readTarget, request, segment } from "../api.ts";
import { wholeNumber } from "../whole-number.ts";
import { addList, addRemove } from "./collections.ts";

const UPSTREAMS = "/v1/tenant/me/mcp-gateway/upstreams";

const Upstream = z.looseObject({
  route: z.string(),
  transport: z.string(),
  managed_by: z.string(),
  url: z.string().nullable(),
});

/**
 * Parses one header option. Its value comes from the environment, because `ps` and a shell's history would show an
 * argument.
 */
function addHeader(text: string, earlier: Readonly<Record<string, string>> = {}): Record<string, string> {
  const [, name, variable = ""] = /^([^=\s]+)=(\w+)$/.exec(text) ?? [];
  const value = process.env[variable]?.trim();
  if (name === undefined) throw new Error("--header is like Authorization=MY_VARIABLE");
  if (!value) throw new Error(`--header ${name}: the variable that it names is not set`);
  return { ...earlier, [name]: value };
}

export function addUpstreams(program: Command): void {
  const upstreams = program.command("upstreams").description("put MCP servers behind the gateway");

  upstreams
    .command("put")
    .description("put an HTTP server behind a route")
    .argument("<route>")
    .argument("<url>")
    .option(
      "--header <name=VARIABLE>",
      "send this header, with the value of that environment variable; repeat it for more",
      addHeader,
    )
    .option("--sse", "the server speaks the old HTTP with SSE transport")
    .option("--timeout <seconds>", "how long a call may be silent; 60 by default", wholeNumber("A timeout"))
    .action(async (route, url, { header, sse, timeout }) => {
      await request(anything, "PUT", `${UPSTREAMS}/${segment(route)}`, {
        url,
        headers: header,
        transport: sse ? "sse" : "http",
        timeout_seconds: timeout,
      });
      printLines([`Point MCP clients at ${readTarget().url}/gateway/${route}/mcp`]);
    });

  addList(upstreams, "list the routes", UPSTREAMS, z.looseObject({ upstreams: z.array(Upstream) }), (answer) => {
    const rows = answer.upstreams.map((each) => [each.route, each.transport, each.managed_by, each.url ?? ""]);
    printTable(["ROUTE", "TRANSPORT", "MANAGED BY", "URL"], rows);
  });

  addRemove(upstreams, "remove a route", UPSTREAMS, "<route>");
}
