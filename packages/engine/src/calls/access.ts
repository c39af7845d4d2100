import { compileGlobs, oncePer } from "@headgate/policy";
import type { Call, Denial } from "@headgate/schemas";
import type { TenantState } from "../state/entities.ts";
import type { PolicyInForce } from "../state/in-force.ts";

/** For each list of globs. An agent calls the same few tools again and again. */
const TOOLS_REMEMBERED_MAX = 256;

const matcherOf = oncePer((globs: readonly string[]) => remembering(compileGlobs(globs)));

/** Why this agent may not use this tool at all, whatever it has read. */
export function accessDenial(
  { use, role, agentHeader }: Pick<Call, "use" | "role" | "agentHeader">,
  keyId: string | null,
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
  return message === null ? null : { guardrail: "rbac_guard", message };
}

/** The registry lists tools. Null stands for a resource, a prompt or the like, which any active agent may ask for. */
export function registryName({ tool, path }: Call["use"]): string | null {
  return path === "mcp_request" ? null : tool;
}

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
    if (!holds(permission.tools, tool)) return `Role '${role}' is not allowed to use tool '${tool}'`;
    if (tools.length === 0) return null;
  }
  return holds(tools, tool) ? null : `Agent '${agent}' is not allowed to use tool '${tool}'`;
}

function holds(globs: readonly string[], tool: string): boolean {
  return matcherOf(globs)(tool);
}

function remembering(matches: (tool: string) => boolean): (tool: string) => boolean {
  const answers = new Map<string, boolean>();
  return (tool) => {
    let answer = answers.get(tool);
    if (answer === undefined) {
      if (answers.size >= TOOLS_REMEMBERED_MAX) answers.clear();
      answer = matches(tool);
      answers.set(tool, answer);
    }
    return answer;
  };
}

export function unreadablePolicy({ errors }: PolicyInForce): Denial | null {
  if (errors.length === 0) return null;
  return { guardrail: "cross_app_flow", message: `Cross-app flow policy is stored but invalid: ${errors[0]}` };
}
