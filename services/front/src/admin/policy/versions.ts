/** The routes that list a policy's saved versions and roll back to one. */

import { policySlot, stateLimits } from "@headgate/engine/state";
import type { Policy } from "@headgate/policy";
import type { StateOf } from "@headgate/schemas";
import { z } from "zod";
import type { Front } from "../../front.ts";
import { type Api, epochSeconds, FLOW_CONTROL, page, pageOf, responses, seconds, spec } from "../../http/schemas.ts";
import { Refusal } from "../../refusal.ts";
import {
  policySchema,
  precondition,
  requireStoredPolicy,
  savedSchema,
  savePolicy,
  showTypos,
  typosSchema,
} from "./routes.ts";

const VERSIONS = `${FLOW_CONTROL}/policy/versions`;

const versionSchema = z.object({
  version: z.int(),
  deleted: z.boolean().describe("True if this version is the policy's removal"),
  restored_from: z.int().nullable(),
  saved_at: epochSeconds,
  key_id: z.string().nullable(),
  key_name: z.string().nullable().describe("That of the key, or of the person who was signed in"),
});

export function policyVersionRoutes(api: Api, front: Front): void {
  const { control } = front.stream;

  function showVersion(tenant: string, stored: StateOf<"PolicyVersion">): z.infer<typeof versionSchema> {
    const { version, document, restoredFrom, savedAtMs, keyId } = stored;
    return {
      version,
      deleted: document === null,
      restored_from: restoredFrom,
      saved_at: seconds(savedAtMs),
      key_id: keyId,
      key_name: keyId === null ? null : (control.of(tenant).read("ApiKey", keyId)?.key.name ?? null),
    };
  }

  function find(tenant: string, version: number): StateOf<"PolicyVersion"> {
    const stored = control.of(tenant).read("PolicyVersion", policySlot(version));
    if (stored?.version === version) return stored;
    throw new Refusal(
      404,
      `Policy version ${version} not found. The latest ${stateLimits.policyVersionsKept} are kept.`,
    );
  }

  const listing = z.object({ tenant_id: z.string(), versions: z.array(versionSchema), next: z.int().nullable() });
  const listSpec = spec("List the policy's versions, newest first.", "any key", {
    querystring: page,
    response: responses(listing),
  });
  api.get(VERSIONS, listSpec, async ({ sender, query }) => {
    // The current version is stored twice, so the versions are deduplicated.
    const distinct = new Map(control.list(sender.tenant, "PolicyVersion").map((stored) => [stored.version, stored]));
    const { shown, next } = pageOf([...distinct.values()], ({ version }) => version, query);
    return { tenant_id: sender.tenant, versions: shown.map((stored) => showVersion(sender.tenant, stored)), next };
  });

  const params = z.object({ version: z.coerce.number().int().min(1) });
  const one = versionSchema.extend({ tenant_id: z.string(), policy: policySchema.nullable(), typos: typosSchema });
  const getSpec = spec("Get one version of the policy.", "any key", { params, response: responses(one) });
  api.get(`${VERSIONS}/:version`, getSpec, async ({ sender, params: { version } }) => {
    const stored = find(sender.tenant, version);
    const policy: Policy | null = JSON.parse(stored.document ?? "null");
    return { tenant_id: sender.tenant, ...showVersion(sender.tenant, stored), policy, ...showTypos(policy) };
  });

  const body = z.object({ version: z.int().min(1) });
  const rollbackSpec = spec("Save an earlier version again, as a new one.", "write", {
    querystring: precondition,
    body,
    response: responses(savedSchema),
  });
  api.post(`${FLOW_CONTROL}/policy/rollback`, rollbackSpec, async ({ sender, body: { version }, query }) => {
    const { document } = find(sender.tenant, version);
    if (document === null)
      throw new Refusal(409, `Version ${version} removed the policy. To do that again, DELETE it.`);
    return savePolicy(front, sender, requireStoredPolicy(document), version, query.if_version ?? null);
  });
}
