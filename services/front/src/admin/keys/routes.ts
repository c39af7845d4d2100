/** The routes that list, issue and revoke a tenant's API keys. */

import { personOf } from "@headgate/engine/state";
import { KEY_SCOPES, type StateOf } from "@headgate/schemas";
import { z } from "zod";
import type { Front } from "../../front.ts";
import { type IssuedKey, issueKey } from "../../http/credentials/api-keys.ts";
import { type Api, epochSeconds, name, optionalSeconds, responses, seconds, spec } from "../../http/schemas.ts";
import { accepted } from "../../refusal.ts";
import type { Sender } from "../../stream/stream.ts";

const KEYS = "/v1/tenant/me/keys";

const keySchema = z.object({
  key_id: z.string(),
  name: z.string(),
  scope: z.enum(KEY_SCOPES),
  agent_id: z.string().nullable(),
  created_at: epochSeconds,
  revoked_at: epochSeconds.nullable(),
});

export const issuedSchema = keySchema.extend({
  key: z.string().describe("The secret, which is shown only this once."),
});

/** Strict, because a misspelt `agent_id` would issue a key that is bound to nobody. */
export const newKeyBody = z
  .strictObject({
    scope: z.enum(KEY_SCOPES),
    name: z.string().trim().pipe(name).nullish().describe("A label that says what or whom the key is for."),
    agent_id: name.nullish().describe("If set, this runtime key can act only as that agent."),
  })
  .refine(({ scope, agent_id }) => !agent_id || scope === "runtime", {
    path: ["agent_id"],
    error: "only a runtime key can be bound to an agent",
  })
  .refine(({ scope, name }) => scope !== "approver" || personOf(name ?? "") !== "", {
    path: ["name"],
    error: "an approver key votes under its name, so it needs one",
  });

function showKey({
  key,
  createdAtMs,
  revokedAtMs,
}: Omit<StateOf<"ApiKey">, "kind" | "sequence">): z.infer<typeof keySchema> {
  return {
    key_id: key.id,
    name: key.name,
    scope: key.scope,
    agent_id: key.agent,
    created_at: seconds(createdAtMs),
    revoked_at: optionalSeconds(revokedAtMs),
  };
}

/** Converts a new key for the API, with its secret. */
export function showIssued({ key, secret }: IssuedKey, createdAtMs: number): z.infer<typeof issuedSchema> {
  return { ...showKey({ key, createdAtMs, revokedAtMs: null }), key: secret };
}

/** Issues a key for the sender's tenant, and returns it with its secret. */
export async function createKey({ stream, sealer }: Front, sender: Sender, body: z.infer<typeof newKeyBody>) {
  const issued = issueKey(sealer, { name: body.name ?? `${body.scope} key`, scope: body.scope, agent: body.agent_id });
  return showIssued(issued, accepted(await stream.submit(sender, { kind: "KeyCreated", key: issued.key })).atMs);
}

export function keyRoutes(api: Api, front: Front): void {
  const { stream } = front;

  const listing = z.object({ tenant_id: z.string(), keys: z.array(keySchema) });
  const listSpec = spec("List the tenant's API keys, oldest first.", "admin", { response: responses(listing) });
  api.get(KEYS, listSpec, async ({ sender }) => {
    const keys = stream.control.list(sender.tenant, "ApiKey").filter(({ key }) => !key.isPerson);
    return { tenant_id: sender.tenant, keys: keys.sort((a, b) => a.createdAtMs - b.createdAtMs).map(showKey) };
  });

  const issueSpec = spec("Issue an API key.", "admin", { body: newKeyBody, response: responses(issuedSchema) });
  api.post(KEYS, issueSpec, ({ sender, body }) => createKey(front, sender, body));

  const params = z.object({ key_id: name });
  const revoked = z.object({ key_id: z.string(), revoked: z.boolean() });
  const revokeSpec = spec("Revoke an API key.", "admin", { params, response: responses(revoked) });
  api.delete(`${KEYS}/:key_id`, revokeSpec, async ({ sender, params: { key_id } }) => {
    accepted(await stream.submit(sender, { kind: "KeyRevoked", keyId: key_id }));
    return { key_id, revoked: true };
  });
}
