/** The routes of the agent registry, which says which agents exist and which tools each may call. */

import { describeTypo, type JsonObject, POLICY_LIMITS } from "@headgate/policy";
import { AGENT_STATUSES, type Agent, type AgentPatch, type EventBody } from "@headgate/schemas";
import { z } from "zod";
import type { Front } from "../../front.ts";
import {
  type Api,
  epochSeconds,
  jsonObject,
  name,
  names,
  optionalText,
  responses,
  seconds,
  spec,
} from "../../http/schemas.ts";
import { limits } from "../../limits.ts";
import { outcomeOf, Refusal } from "../../refusal.ts";
import type { Sender } from "../../stream/stream.ts";

const REGISTRY = "/v1/agents/registry";
const AGENT_ID = /^(?!\.+$)[\w.-]{1,128}$/;
const TOOL_GLOB = new RegExp(`^[\\w.:/*?!\\[\\]-]{1,${POLICY_LIMITS.globCharsMax}}$`);

// `parsePatch` checks the entries of these two, once it has counted them. A zod record would also drop a role named
// `__proto__`, and an agent left with no roles is open to every caller.
const TOOLS_SCHEMA = {
  type: "array",
  maxItems: limits.agentToolsMax,
  items: { type: "string", pattern: TOOL_GLOB.source },
};
const tools = z.custom<readonly unknown[]>(Array.isArray, "must be a list").meta(TOOLS_SCHEMA);
const roles = jsonObject.meta({
  type: "object",
  maxProperties: limits.agentRolesMax,
  additionalProperties: TOOLS_SCHEMA,
});

const profileSchema = z.object({
  name: optionalText(limits.nameCharsMax),
  description: optionalText(limits.descriptionCharsMax),
  tools: tools.nullish().describe("The tools that the agent may call, as names or globs."),
  role_permissions: roles.nullish().describe("The tools of each role. If set, the caller's role must have the tool."),
  agent_permissions: jsonObject.nullish().describe("This is stored and returned, but not enforced."),
  status: z.enum(AGENT_STATUSES).nullish(),
});

const agentSchema = z
  .object({
    agent_id: z.string(),
    name: z.string(),
    description: z.string(),
    tools: names,
    role_permissions: z.record(z.string(), names),
    agent_permissions: jsonObject,
    status: z.enum(AGENT_STATUSES),
    created_at: epochSeconds,
    updated_at: epochSeconds,
  })
  .meta({ id: "Agent" });

const done = z.object({ success: z.boolean(), message: z.string() });
const withAgent = responses(done.extend({ agent: agentSchema }));
const params = z.object({ agent_id: name });

export function agentRoutes(api: Api, { stream }: Front): void {
  async function change(sender: Sender, body: EventBody): Promise<z.infer<typeof agentSchema>> {
    const { agent } = outcomeOf(await stream.submit(sender, body), "ActionAudited");
    if (!agent) throw new Error(`the decision on ${body.kind} has no agent`);
    return showAgent(agent);
  }

  const listing = z.object({
    success: z.boolean(),
    agents: z.record(z.string(), agentSchema),
    total: z.int(),
    tenant_id: z.string(),
  });
  const listSpec = spec("List the registered agents.", "any key", { response: responses(listing) });
  api.get(REGISTRY, listSpec, async ({ sender }) => {
    const all = stream.control.list(sender.tenant, "Agent");
    const agents = Object.fromEntries(all.map((agent) => [agent.id, showAgent(agent)]));
    return { success: true, agents, total: all.length, tenant_id: sender.tenant };
  });

  const body = profileSchema.extend({ agent_id: z.string() });
  api.post(REGISTRY, spec("Register an agent.", "write", { body, response: withAgent }), async (request) => {
    const id = request.body.agent_id;
    if (!AGENT_ID.test(id)) throw new Refusal(400, "agent_id: must be 1 to 128 letters, digits, '_', '.' or '-'");
    const patch = parsePatch(request.body);
    const profile = {
      name: patch.name ?? id,
      description: patch.description ?? "",
      status: patch.status ?? "active",
      tools: patch.tools ?? [],
      rolePermissions: patch.rolePermissions ?? [],
      agentPermissionsJson: patch.agentPermissionsJson ?? "{}",
    };
    const agent = await change(request.sender, { kind: "AgentRegistered", agent: id, profile });
    return { success: true, message: `Agent '${id}' registered`, agent };
  });

  const updateSpec = spec("Update the given fields of an agent.", "write", {
    params,
    body: profileSchema,
    response: withAgent,
  });
  api.put(`${REGISTRY}/:agent_id`, updateSpec, async (request) => {
    const id = request.params.agent_id;
    const agent = await change(request.sender, { kind: "AgentUpdated", agent: id, patch: parsePatch(request.body) });
    return { success: true, message: `Agent '${id}' updated`, agent };
  });

  const removed = responses(done.extend({ deleted_agent: agentSchema }));
  const removeSpec = spec("Remove an agent.", "write", { params, response: removed });
  api.delete(`${REGISTRY}/:agent_id`, removeSpec, async ({ sender, params: { agent_id } }) => {
    const agent = await change(sender, { kind: "AgentRemoved", agent: agent_id });
    return { success: true, message: `Agent '${agent_id}' removed`, deleted_agent: agent };
  });
}

function parsePatch(body: z.infer<typeof profileSchema>): AgentPatch {
  const agentPermissionsJson = body.agent_permissions ? JSON.stringify(body.agent_permissions) : null;
  if (agentPermissionsJson && agentPermissionsJson.length > limits.agentPermissionsCharsMax) {
    throw new Refusal(400, `agent_permissions: longer than ${limits.agentPermissionsCharsMax} characters as JSON`);
  }
  return {
    name: body.name ?? null,
    description: body.description ?? null,
    status: body.status ?? null,
    tools: body.tools ? parseTools("tools", body.tools) : null,
    rolePermissions: body.role_permissions ? parseRoles(body.role_permissions) : null,
    agentPermissionsJson,
  };
}

function parseRoles(permissions: JsonObject): AgentPatch["rolePermissions"] {
  const roleNames = Object.keys(permissions);
  if (roleNames.length > limits.agentRolesMax)
    throw new Refusal(400, `role_permissions: more than ${limits.agentRolesMax} roles`);
  return roleNames.map((role) => {
    // A directory's name for a group, such as CN=Sales,OU=Groups, has commas of its own.
    const typo = describeTypo(role, role.includes("=") ? "value" : "name");
    if (typo) throw new Refusal(400, `role_permissions: ${typo}`);
    if (name.safeParse(role).success) return { role, tools: parseTools(`role_permissions.${role}`, permissions[role]) };
    throw new Refusal(400, `role_permissions: a role's name must be 1 to ${limits.nameCharsMax} whole characters`);
  });
}

function parseTools(field: string, list: unknown): readonly string[] {
  if (!Array.isArray(list)) throw new Refusal(400, `${field}: must be a list`);
  if (list.length > limits.agentToolsMax)
    throw new Refusal(400, `${field}: more than ${limits.agentToolsMax} tools. A glob can name many.`);
  return list.map((tool: unknown, index) => {
    const typo = typeof tool === "string" && describeTypo(tool, "glob");
    if (typo) throw new Refusal(400, `${field}[${index}]: ${typo}`);
    if (typeof tool === "string" && TOOL_GLOB.test(tool)) return tool;
    const allowed = `1 to ${POLICY_LIMITS.globCharsMax} letters, digits, '_.:/-' or glob characters (write ? for any other)`;
    throw new Refusal(400, `${field}[${index}]: must be ${allowed}`);
  });
}

function showAgent({ id, profile, createdAtMs, updatedAtMs }: Agent): z.infer<typeof agentSchema> {
  return {
    agent_id: id,
    name: profile.name,
    description: profile.description,
    tools: profile.tools,
    role_permissions: Object.fromEntries(profile.rolePermissions.map(({ role, tools }) => [role, tools])),
    agent_permissions: JSON.parse(profile.agentPermissionsJson),
    status: profile.status,
    created_at: seconds(createdAtMs),
    updated_at: seconds(updatedAtMs),
  };
}
