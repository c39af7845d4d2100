/** Creates a tenant, sets its mode, and creates and revokes its API keys. */

import type { BodyOf, NewKey, Outcome } from "@headgate/schemas";
import { type Draft, rejected } from "../state/draft.ts";
import { audited, unknownTenant } from "./audit.ts";

export function createTenant({ name, keyringId, keys }: BodyOf<"TenantCreated">, draft: Draft): Outcome {
  if (draft.read("Tenant")) return rejected("conflict", `Tenant '${draft.tenant}' already exists`);
  for (const key of keys) putKey(key, draft);
  const tenant = {
    kind: "Tenant",
    name,
    mode: "enforce",
    keyringId,
    createdAtMs: draft.atMs,
    adminKeys: keys.filter(({ scope }) => scope === "admin").length,
    sinks: 0,
    actionsDone: 0,
    actionsRefused: 0,
  } as const;
  const detail = `with keys ${keys.map(({ id }) => id).join(", ")}`;
  return audited(draft, { action: "tenant.create", target: draft.tenant, detail, tenant });
}

export function setTenantMode({ mode }: BodyOf<"TenantModeSet">, draft: Draft): Outcome {
  const tenant = draft.read("Tenant");
  if (!tenant) return unknownTenant(draft);
  return audited(draft, { action: "tenant.mode", target: draft.tenant, detail: mode, tenant: { ...tenant, mode } });
}

export function createKey(key: NewKey, draft: Draft): Outcome {
  const tenant = draft.read("Tenant");
  if (!tenant) return unknownTenant(draft);
  if (draft.read("ApiKey", key.id)) return rejected("conflict", `Key '${key.id}' already exists`);
  putKey(key, draft);
  const adminKeys = tenant.adminKeys + Number(key.scope === "admin");
  return audited(draft, { action: "key.create", target: key.id, detail: key.scope, tenant: { ...tenant, adminKeys } });
}

export function revokeKey(id: string, draft: Draft): Outcome {
  const [tenant, stored] = [draft.read("Tenant"), draft.read("ApiKey", id)];
  if (!tenant || !stored || stored.key.isPerson) return rejected("not_found", `Key '${id}' not found`);
  if (stored.revokedAtMs !== null) return { kind: "NothingChanged" };
  const adminKeys = tenant.adminKeys - Number(stored.key.scope === "admin");
  if (adminKeys === 0) return rejected("conflict", "This is the tenant's last admin key: create another one first");
  draft.put(id, { ...stored, revokedAtMs: draft.atMs });
  return audited(draft, { action: "key.revoke", target: id, tenant: { ...tenant, adminKeys } });
}

function putKey(key: NewKey, draft: Draft): void {
  draft.put(key.id, { kind: "ApiKey", key, createdAtMs: draft.atMs, revokedAtMs: null, sequence: draft.sequence });
}
