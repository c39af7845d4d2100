/** The routes by which a tenant reads and sets its own mode, and by which the operator creates tenants. */

import { MODES } from "@headgate/schemas";
import { z } from "zod";
import { issueKey } from "../../http/credentials/api-keys.ts";
import { type Api, answers, epochSeconds, name, seconds } from "../../http/schemas.ts";
import type { Front } from "../../parts.ts";
import { accepted, Refusal } from "../../refusal.ts";
import { tenantId } from "../../settings.ts";
import { createKey, issuedSchema, newKeyBody, showIssued } from "../keys/routes.ts";
import { SELFTEST_TENANT } from "../selftest/selftest.ts";

const TENANTS = "/v1/admin/tenants";

const tenantSchema = z
  .object({
    tenant_id: z.string(),
    name: z.string(),
    mode: z.enum(MODES).describe("In monitor mode every denial is reported and allowed"),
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

  const response = answers(tenantSchema);
  api.get(
    "/v1/tenant/me",
    { schema: { summary: "This key's tenant", response }, config: { access: "any key" } },
    async ({ sender }) => showTenant(sender.tenant),
  );

  api.put(
    "/v1/tenant/me",
    {
      schema: { summary: "Switch the whole tenant's mode", body: z.object({ mode: z.enum(MODES) }), response },
      config: { access: "admin" },
    },
    async ({ sender, body: { mode } }) => {
      accepted(await stream.submit(sender, { kind: "TenantModeSet", mode }));
      return showTenant(sender.tenant);
    },
  );

  const config = { access: "operator" } as const;
  const listing = answers(z.object({ tenants: z.array(tenantSchema) }));
  api.get(TENANTS, { schema: { summary: "Every tenant", response: listing }, config }, async () => ({
    tenants: stream.control.tenants
      .filter((id) => id !== SELFTEST_TENANT)
      .sort()
      .map(showTenant),
  }));

  const newTenant = z.object({ tenant_id: tenantId, name: name.nullish() });
  const created = answers(tenantSchema.extend({ admin_key: issuedSchema }));
  api.post(
    TENANTS,
    { schema: { summary: "Create a tenant and its first admin key", body: newTenant, response: created }, config },
    async ({ sender, body }) => {
      const id = body.tenant_id;
      const admin = issueKey(sealer, { name: "first admin key", scope: "admin" });
      const event = {
        kind: "TenantCreated",
        name: body.name ?? id,
        keyringId: sealer.keyringId,
        keys: [admin.key],
      } as const;
      const { atMs } = accepted(await stream.submit({ ...sender, tenant: id }, event));
      return { ...showTenant(id), admin_key: showIssued(admin, atMs) };
    },
  );

  const params = z.object({ tenant_id: tenantId });
  api.post(
    `${TENANTS}/:tenant_id/keys`,
    {
      schema: {
        summary: "Issue a key for a tenant that has lost its own",
        params,
        body: newKeyBody,
        response: answers(issuedSchema),
      },
      config,
    },
    ({ sender, params: { tenant_id }, body }) =>
      createKey(front, { ...sender, tenant: showTenant(tenant_id).tenant_id }, body),
  );
}
