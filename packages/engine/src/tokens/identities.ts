/** Agents' identities: signing keys, the identity provider, agent tokens and the instances that they name. */

import type { BodyOf, Outcome } from "@headgate/schemas";
import { audited } from "../admin/audit.ts";
import { stateLimits } from "../limits.ts";
import { type Draft, rejected } from "../state/draft.ts";

export function addSigningKey({ key, keptMs }: BodyOf<"SigningKeyPublished">, draft: Draft): Outcome {
  draft.put(key.id, { ...key, kind: "SigningKey" }, draft.atMs + keptMs);
  return { kind: "SigningKeyAdded", id: key.id };
}

export function setIdentityProvider({ provider }: BodyOf<"IdentityProviderSet">, draft: Draft): Outcome {
  const current = draft.read("IdentityProvider");
  if (provider) {
    draft.put("", { ...provider, kind: "IdentityProvider" });
    return audited(draft, { action: "identity-provider.set", target: provider.issuer });
  }
  if (!current) return { kind: "NothingChanged" };
  draft.remove("IdentityProvider", "");
  return audited(draft, { action: "identity-provider.remove", target: current.issuer });
}

export function issueAgentToken({ token }: BodyOf<"AgentTokenRequested">, draft: Draft): Outcome {
  const { agent, instance } = token;
  const status = draft.read("Agent", agent)?.profile.status ?? "not registered";
  const rejection = rejectOtherAgent(agent, draft);
  if (rejection) return rejection;
  if (status !== "active") return rejected("forbidden", `Agent '${agent}' is ${status}`);
  const revoked = tokenRevocation(instance, null, draft);
  if (revoked !== null) return rejected("forbidden", revoked);
  // An agent that could take over another's instance could then revoke it.
  if (rejectOtherAgent(draft.read("Instance", instance)?.agent ?? agent, draft)) {
    return rejected("forbidden", `Agent instance '${instance}' belongs to another agent`);
  }
  draft.put(instance, { kind: "Instance", agent, revokedAtMs: null }, draft.atMs + stateLimits.instanceKeptMs);
  return { kind: "AgentTokenIssued", token };
}

export function revokeInstance({ instance: id, reason }: BodyOf<"InstanceRevoked">, draft: Draft): Outcome {
  const instance = draft.read("Instance", id);
  if (!instance) return rejected("not_found", `Agent instance '${id}' not found`);
  const rejection = rejectOtherAgent(instance.agent, draft);
  if (rejection) return rejection;
  if (instance.revokedAtMs !== null) return { kind: "NothingChanged" };
  draft.put(id, { ...instance, revokedAtMs: draft.atMs }, draft.atMs + stateLimits.instanceKeptMs);
  return audited(draft, { action: "instance.revoke", target: id, detail: reason });
}

/** Rejects the event if its key is bound to an agent other than this one. */
export function rejectOtherAgent(agent: string, { key }: Draft): Outcome | null {
  const bound = key?.agent ?? agent;
  return bound === agent ? null : rejected("forbidden", `This key is for agent '${bound}', not '${agent}'`);
}

/** Why a token for this instance, issued by this key, no longer counts. Null if it still does. */
export function tokenRevocation(instance: string | null, keyId: string | null, draft: Draft): string | null {
  if (instance !== null && typeof draft.read("Instance", instance)?.revokedAtMs === "number") {
    return `Agent instance '${instance}' has been revoked`;
  }
  const isKeyRevoked = keyId !== null && draft.read("ApiKey", keyId)?.revokedAtMs !== null;
  return isKeyRevoked ? "The key that issued the agent token has been revoked" : null;
}
