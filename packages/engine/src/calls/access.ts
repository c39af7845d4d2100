/** Authorises a call: whether this agent may use this tool at all, whatever its session has read. */

import { compileGlobs, memoize, type PolicyInForce } from "@headgate/policy";
import { type Denial, ENTRY_POINTS, type ToolUse } from "@headgate/schemas";
import type { TenantState } from "../state/entities.ts";

const matcherOf = memoize((globs: readonly string[]) => compileGlobs(globs));

/** Checks the caller's identity, the agent registry, and that the policy can be read. Null if all is well. */
export function authorize(
  { use, role, agentHeader = null }: { use: ToolUse; role: string | null; agentHeader?: string | null },
  keyId: string | null,
  policy: PolicyInForce,
  state: TenantState,
): Denial | null {
  if (agentHeader !== null && agentHeader !== use.agent) {
    const message = `X-Agent-Key names '${agentHeader}', but agent_key is '${use.agent}'`;
    return { guardrail: "agent_identity", message };
  }
  const boundAgent = keyId === null ? null : (state.read("ApiKey", keyId)?.key.agent ?? null);
  if (boundAgent !== null && boundAgent !== use.agent) {
    return { guardrail: "agent_identity", message: `This key is for agent '${boundAgent}', not '${use.agent}'` };
  }
  const message = registryRefusal(use.agent, role, registryName(use), state);
  return message === null ? unreadablePolicy(policy) : { guardrail: "rbac_guard", message };
}

/** The tool to look up in the registry. Null for a resource, a prompt or the like, which any active agent may use. */
export function registryName({ tool, path }: ToolUse): string | null {
  return ENTRY_POINTS[path].callsNoTool ? null : tool;
}

/** Why the registry does not let this agent use this tool in this role. With no tool, only the agent is checked. */
export function registryRefusal(
  agent: string,
  role: string | null,
  tool: string | null,
  state: TenantState,
): string | null {
  const profile = state.read("Agent", agent)?.profile;
  if (!profile) return `Unknown agent key: ${agent}`;
  if (profile.status !== "active") return `Agent '${agent}' is ${profile.status}`;
  if (tool === null) return null;
  const { tools, rolePermissions } = profile;
  if (rolePermissions.length > 0) {
    if (role === null) return `Agent '${agent}' has role permissions: send user_role or X-User-Role`;
    const permission = rolePermissions.find((entry) => entry.role === role);
    if (!permission) return `Unknown agent key: ${agent} (it has no role '${role}')`;
    if (!matcherOf(permission.tools)(tool)) return `Role '${role}' is not allowed to use tool '${tool}'`;
    if (tools.length === 0) return null;
  }
  return matcherOf(tools)(tool) ? null : `Agent '${agent}' is not allowed to use tool '${tool}'`;
}

/** The denial that every call gets while the stored policy is invalid. */
export function unreadablePolicy({ errors }: PolicyInForce): Denial | null {
  if (errors.length === 0) return null;
  return { guardrail: "cross_app_flow", message: `Cross-app flow policy is stored but invalid: ${errors[0]}` };
}
