/** Registers, updates and removes a tenant's agents. */

import type { Agent, BodyOf, Outcome } from "@headgate/schemas";
import { type Draft, rejected } from "../state/draft.ts";
import { audited } from "./audit.ts";

export function registerAgent({ agent: id, profile }: BodyOf<"AgentRegistered">, draft: Draft): Outcome {
  if (draft.read("Agent", id)) return rejected("conflict", `Agent '${id}' already exists`);
  const agent = { id, profile, createdAtMs: draft.atMs, updatedAtMs: draft.atMs, outputs: null };
  return saveAgent("agent.register", agent, draft);
}

export function updateAgent({ agent: id, patch }: BodyOf<"AgentUpdated">, draft: Draft): Outcome {
  const agent = draft.read("Agent", id);
  if (!agent) return unknownAgent(id);
  const old = agent.profile;
  const profile = {
    name: patch.name ?? old.name,
    description: patch.description ?? old.description,
    status: patch.status ?? old.status,
    tools: patch.tools ?? old.tools,
    rolePermissions: patch.rolePermissions ?? old.rolePermissions,
    agentPermissionsJson: patch.agentPermissionsJson ?? old.agentPermissionsJson,
  };
  return saveAgent("agent.update", { ...agent, profile, updatedAtMs: draft.atMs }, draft);
}

export function removeAgent(id: string, draft: Draft): Outcome {
  const agent = draft.read("Agent", id);
  if (!agent) return unknownAgent(id);
  draft.remove("Agent", id);
  return audited(draft, { action: "agent.remove", target: id, agent });
}

function saveAgent(action: string, agent: Agent, draft: Draft): Outcome {
  draft.put(agent.id, { ...agent, kind: "Agent" });
  return audited(draft, { action, target: agent.id, agent });
}

function unknownAgent(id: string): Outcome {
  return rejected("not_found", `Agent '${id}' not found`);
}
