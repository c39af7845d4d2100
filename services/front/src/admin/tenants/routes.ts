/** The routes by which a tenant reads and sets its own mode, and by which the operator creates tenants. */

import { MODES } from "@headgate/schemas";
import { z } from "zod";
import type { Front } from "../../front.ts";
import { issueKey } from "../../http/credentials/api-keys.ts";
import { type Api, epochSeconds, name, responses, seconds, spec } from "../../http/schemas.ts";
import { accepted, Refusal } from "../../refusal.ts";
import { tenantId } from "../../settings.ts";
import { createKey, issuedSchema, newKeyBody, showIssued } from "../keys/routes.ts";
import { SELFTEST_TENANT } from "../selftest/selftest.ts";

const TENANTS = "/v1/admin/tenants";

const tenantSchema = z
  .object({
    tenant_id: z.string(),
    name: z.string(),
    mode: z.enum(MODES).describe("In monitor mode, a call that would be denied is reported and allowed."),
    created_at: epochSeconds,
  })
  .meta({ id: "Tenant" });

export function tenantRoutes(api: Api, front: Front): void {
  const { stream, sealer } = front;

  function showTenant(id: string): z.infer<typeof tenantSchema> {
    const tenant = stream.control.of(id).read("Tenant");
    if (!tenant) throw new Refusal(404, `Tenant '${id}' not found`);
    return { tenant_id: id, name: tenant.name, mode: tenant.mode, created_at: seconds(tenant.createdAtMs) };
  }

  const response = responses(tenantSchema);
  const getSpec = spec("Get this key's tenant.", "any key", { response });
  api.get("/v1/tenant/me", getSpec, async ({ sender }) => showTenant(sender.tenant));

  const newMode = z.object({ mode: z.enum(MODES) });
  const setSpec = spec("Set the mode of the whole tenant.", "admin", { body: newMode, response });
  api.put("/v1/tenant/me", setSpec, async ({ sender, body: { mode } }) => {
    accepted(await stream.submit(sender, { kind: "TenantModeSet", mode }));
    return showTenant(sender.tenant);
  });

  const listing = responses(z.object({ tenants: z.array(tenantSchema) }));
  api.get(TENANTS, spec("List all tenants.", "operator", { response: listing }), async () => ({
    tenants: stream.control.tenants
      .filter((id) => id !== SELFTEST_TENANT)
      .sort()
      .map(showTenant),
  }));

  const newTenant = z.object({ tenant_id: tenantId, name: name.nullish() });
  const created = responses(tenantSchema.extend({ admin_key: issuedSchema }));
  const createSpec = spec("Create a tenant and its first admin key.", "operator", {
    body: newTenant,
    response: created,
  });
  api.post(TENANTS, createSpec, async ({ sender, body }) => {
    const id = body.tenant_id;
    const admin = issueKey(sealer, { name: "first admin key", scope: "admin" });
    const tenant = { name: body.name ?? id, keyringId: sealer.keyringId, keys: [admin.key] };
    const { atMs } = accepted(await stream.submit({ ...sender, tenant: id }, { kind: "TenantCreated", ...tenant }));
    return { ...showTenant(id), admin_key: showIssued(admin, atMs) };
  });

  const params = z.object({ tenant_id: tenantId });
  const issueKeySpec = spec("Issue an API key for any tenant, such as one that has lost its keys.", "operator", {
    params,
    body: newKeyBody,
    response: responses(issuedSchema),
  });
  api.post(`${TENANTS}/:tenant_id/keys`, issueKeySpec, ({ sender, params: { tenant_id }, body }) =>
    createKey(front, { ...sender, tenant: showTenant(tenant_id).tenant_id }, body),
  );
}
