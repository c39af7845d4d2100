/** The routes that configure the identity provider whose JWTs, sent in X-On-Behalf-Of, name a tenant's users. */

import { createPublicKey, type JsonWebKey } from "node:crypto";
import { isAllowedHost, whyNotAllowed } from "@headgate/common/allowed-hosts";
import { z } from "zod";
import type { Front } from "../../front.ts";
import { type Api, responses, spec, text } from "../../http/schemas.ts";
import { limits } from "../../limits.ts";
import { accepted } from "../../refusal.ts";

const PROVIDER = "/v1/tenant/me/identity-provider";
const identifier = text(limits.descriptionCharsMax).min(1);

function isPublicKey(key: JsonWebKey): boolean {
  try {
    return !("d" in key) && createPublicKey({ key, format: "jwk" }).type === "public";
  } catch {
    return false;
  }
}

const jwk = z
  .looseObject({ kty: z.string() })
  .refine(
    (key) => JSON.stringify(key).length <= limits.providerKeyCharsMax,
    `is longer than ${limits.providerKeyCharsMax} characters`,
  )
  .refine(isPublicKey, "must be a public RSA, EC or OKP key");

const shown = z.object({
  tenant_id: z.string(),
  provider: z
    .object({ issuer: z.string(), audience: z.string(), jwks: z.unknown(), jwks_url: z.string().nullable() })
    .nullable(),
});

export function identityProviderRoutes(api: Api, { stream, settings }: Front): void {
  const response = responses(shown);

  function show(tenant_id: string): z.infer<typeof shown> {
    const provider = stream.control.of(tenant_id).read("IdentityProvider");
    if (!provider) return { tenant_id, provider: null };
    const { issuer, audience, jwksJson, jwksUrl } = provider;
    return { tenant_id, provider: { issuer, audience, jwks: JSON.parse(jwksJson ?? "null"), jwks_url: jwksUrl } };
  }

  const body = z
    .object({
      issuer: identifier,
      audience: identifier,
      jwks: z.object({ keys: z.array(jwk).min(1).max(limits.providerKeysMax) }).nullish(),
      jwks_url: z
        .url({ protocol: /^https?$/, abort: true })
        .max(limits.descriptionCharsMax)
        .refine((url) => !new URL(url).username && !new URL(url).password, "must hold no user name or password")
        .refine((url) => isAllowedHost(settings.allowedHosts, new URL(url)), {
          error: ({ input }) => `its host ${whyNotAllowed(new URL(String(input)))}`,
        })
        .nullish(),
    })
    .refine(({ jwks, jwks_url }) => !jwks !== !jwks_url, { path: ["jwks"], error: "give either jwks or jwks_url" });

  api.get(PROVIDER, spec("Get the provider of users' JWTs.", "admin", { response }), async ({ sender }) =>
    show(sender.tenant),
  );

  const setSpec = spec("Set the provider whose JWTs X-On-Behalf-Of must carry.", "admin", { body, response });
  api.put(PROVIDER, setSpec, async ({ sender, body: { issuer, audience, jwks, jwks_url } }) => {
    const provider = { issuer, audience, jwksJson: jwks ? JSON.stringify(jwks) : null, jwksUrl: jwks_url ?? null };
    accepted(await stream.submit(sender, { kind: "IdentityProviderSet", provider }));
    return show(sender.tenant);
  });

  api.delete(PROVIDER, spec("Remove the identity provider.", "admin", { response }), async ({ sender }) => {
    accepted(await stream.submit(sender, { kind: "IdentityProviderSet", provider: null }));
    return show(sender.tenant);
  });
}
