/** `headgate tenants`: creates and lists tenants. */

import type { Command } from "@commander-js/extra-typings";
import { printLines, printNote } from "@headgate/common/terminal";
import { z } from "zod";
import { request } from "../api.ts";
import { printColumns, timeOf } from "../print.ts";

const TENANTS = "/v1/admin/tenants";

export function addTenants(program: Command): void {
  const tenants = program.command("tenants").description("add and list tenants; HEADGATE_KEY is the operator's key");

  tenants
    .command("create")
    .description("add a tenant, and print its first admin key this once")
    .argument("<id>")
    .option("--name <name>", "the name to show; the id, if left out")
    .action(async (tenant_id, { name }) => {
      const { admin_key } = await request(z.object({ admin_key: z.object({ key: z.string() }) }), "POST", TENANTS, {
        tenant_id,
        name,
      });
      printNote(`Created ${tenant_id}. Its admin key is not shown again:`);
      printLines([admin_key.key]);
    });

  tenants
    .command("list")
    .description("list every tenant")
    .action(async () => {
      const Tenant = z.object({ tenant_id: z.string(), name: z.string(), mode: z.string(), created_at: z.number() });
      const answer = await request(z.object({ tenants: z.array(Tenant) }), "GET", TENANTS);
      printColumns(answer.tenants, {
        ID: (tenant) => tenant.tenant_id,
        NAME: (tenant) => tenant.name,
        MODE: (tenant) => tenant.mode,
        CREATED: (tenant) => timeOf(tenant.created_at),
      });
    });
}
