import { resolve } from "node:path";
import { z } from "zod";
import { tenantId } from "../settings.ts";
import { gatewayLimits } from "./limits.ts";
import { type OperatorUpstream, routeName, timeoutSeconds, upstreamHeaders, upstreamUrl } from "./upstreams.ts";

// YAML reads `PORT: 8080` as a number, and a process takes only text.
const word = z.union([z.string(), z.int(), z.boolean()], "must be text").transform(String);

const server = z
  .strictObject({
    type: z.enum(["stdio", "http", "streamable-http", "sse"]).optional(),
    command: z.string().min(1).optional(),
    args: z.array(word).default([]),
    env: z.record(z.string(), word).default({}),
    cwd: z.string().default("."),
    url: upstreamUrl.optional(),
    headers: upstreamHeaders.default({}),
    tenants: z.array(z.union([z.literal("*"), tenantId])).optional(),
    roots: z.boolean().optional(),
    timeout_seconds: timeoutSeconds.default(gatewayLimits.timeoutSecondsDefault),
  })
  .refine(({ command, url }) => (command === undefined) !== (url === undefined), "needs either command or url");

const file = z.object({ mcpServers: z.record(routeName, server, "must be an object of servers by their route names") });

/** Reads the layout that desktop MCP clients use. Commands start in `folder`, which is the file's. */
export function upstreamsIn(contents: unknown, folder: string, firstTenant: string): OperatorUpstream[] {
  const result = file.safeParse(contents);
  if (!result.success) {
    throw new Error(
      result.error.issues.map(({ path, message }) => `${path.join(".") || "the file"}: ${message}`).join("\n"),
    );
  }
  return Object.entries(result.data.mcpServers).map(([route, each]) => {
    const { type, command = "", args, env, url, headers, roots } = each;
    // A local server would take a remote client's roots for folders of this machine.
    const common = {
      route,
      tenants: each.tenants ?? [firstTenant],
      timeoutSeconds: each.timeout_seconds,
      takesRoots: roots ?? url !== undefined,
    };
    if (url === undefined) return { ...common, transport: "stdio", command, args, env, cwd: resolve(folder, each.cwd) };
    return { ...common, transport: type === "sse" ? "sse" : "http", url, headers };
  });
}
