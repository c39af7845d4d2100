/** The route that lists a tenant's recent admin actions from the control state. */

import { KEY_SCOPES } from "@headgate/schemas";
import { z } from "zod";
import type { Front } from "../../front.ts";
import { type Api, epochSeconds, page, pageOf, responses, seconds, spec } from "../../http/schemas.ts";

const entry = z.object({
  sequence: z.int(),
  at: epochSeconds,
  action: z.string(),
  target: z.string(),
  refused: z.boolean(),
  detail: z.string(),
  key_id: z.string().nullable().describe("The key that acted, or null if it was the operator."),
  key_name: z.string().nullable(),
  key_scope: z.enum(KEY_SCOPES).nullable(),
});

const listSpec = spec("List admin actions, including refused ones, newest first.", "admin", {
  querystring: page,
  response: responses(z.object({ tenant_id: z.string(), entries: z.array(entry), next: z.int().nullable() })),
});

export function adminActionRoutes(api: Api, { stream }: Front): void {
  api.get("/v1/tenant/me/admin-audit", listSpec, async ({ sender, query }) => {
    const { shown, next } = pageOf(stream.control.list(sender.tenant, "AuditEntry"), ({ sequence }) => sequence, query);
    const entries = shown.map(({ sequence, atMs, action, target, refused, detail, keyId, keyName, keyScope }) => ({
      sequence,
      at: seconds(atMs),
      action,
      target,
      refused,
      detail,
      key_id: keyId,
      key_name: keyName,
      key_scope: keyScope,
    }));
    return { tenant_id: sender.tenant, entries, next };
  });
}
