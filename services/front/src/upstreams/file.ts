/** Reads the operator's file of upstreams, which HEADGATE_UPSTREAMS_FILE names. */

import { resolve } from "node:path";
import { z } from "zod";
import { gatewayLimits } from "../limits.ts";
import { tenantId } from "../settings.ts";
import { type OperatorUpstream, routeName, timeoutSeconds, upstreamHeaders, upstreamUrl } from "./schemas.ts";

const word = z.string("must be text");
const PLACEHOLDER = /\$\{.*\}/;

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
  .refine(({ command, url }) => (command === undefined) !== (url === undefined), "needs either command or url")
  .superRefine(({ type, command, url, args, env, headers }, context) => {
    const refuse = (message: string, ...path: string[]): void => context.addIssue({ code: "custom", path, message });
    const [needed, foreign] = url === undefined ? ["url", { headers }] : ["command", { args, env }];
    if (type && (type === "stdio") !== (command !== undefined)) refuse(`${type} needs a ${needed}`, "type");
    for (const [field, values] of Object.entries(foreign))
      if (Object.keys(values).length > 0) refuse(`goes only with a ${needed}`, field);
    // Some clients fill these in. Here one would be sent as it stands, in place of a secret.
    for (const [name, value] of Object.entries({ ...env, ...headers, url }))
      if (PLACEHOLDER.test(value ?? "")) refuse("variables are not expanded: give the value itself", name);
  });

const file = z.object({
  mcpServers: z.record(routeName, server, {
    error: (issue) =>
      issue.code === "invalid_key"
        ? `a route's name ${issue.issues[0]?.message}`
        : "must be an object of servers by their route names",
  }),
});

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
