/** The routes that configure the OpenID provider through which people sign in to the console. */

import type { SignInTerms } from "@headgate/schemas";
import type { FastifyRequest } from "fastify";
import { z } from "zod";
import type { Front } from "../../front.ts";
import { type Api, name, names, responses, spec, text } from "../../http/schemas.ts";
import { limits } from "../../limits.ts";
import { accepted, invalidField } from "../../refusal.ts";
import { describeOidcError, discover } from "./openid.ts";
import { redirectUriFor } from "./openid-routes.ts";

const PROVIDER = "/v1/tenant/me/sign-in-provider";
const HIDDEN = "***";

const trimmed = z.string().trim().pipe(name);
const groups = z.array(trimmed).max(limits.signInGroupsMax).default([]);

/** Strict, because a misspelt claim or list of groups would change who gets in. */
const body = z
  .strictObject({
    name: trimmed.nullish().describe("The name on the sign-in button. The default is the issuer's host."),
    issuer: z
      .url({ protocol: /^https?$/, abort: true })
      .max(limits.descriptionCharsMax)
      .refine((url) => !/[?#@]|\/\.well-known\//.test(url), "must be the issuer itself, with no query or /.well-known"),
    client_id: trimmed,
    client_secret: text(limits.descriptionCharsMax).min(1).nullish().describe(`${HIDDEN} keeps the stored secret.`),
    scopes: z
      .array(name.regex(/^[!#-[\]-~]+$/, "must be one scope, with no space"))
      .max(limits.signInScopesMax)
      .default(["email", "profile"]),
    name_claim: trimmed.default("email"),
    groups_claim: trimmed.default("groups"),
    admin_groups: groups,
    approver_groups: groups,
  })
  .refine(({ admin_groups, approver_groups }) => admin_groups.length + approver_groups.length > 0, {
    path: ["admin_groups"],
    error: "name a group for at least one role",
  });

const providerSchema = z
  .object({
    name: z.string(),
    issuer: z.string(),
    client_id: z.string(),
    client_secret: z.literal(HIDDEN).nullable(),
    scopes: names,
    name_claim: z.string(),
    groups_claim: z.string(),
    admin_groups: names,
    approver_groups: names,
  })
  .meta({ id: "SignInProvider" });

const shown = z.object({
  tenant_id: z.string(),
  redirect_uri: z.string().describe("Register this URL with the provider."),
  provider: providerSchema.nullable(),
});

function showTerms(terms: SignInTerms): z.infer<typeof providerSchema> {
  return {
    name: terms.name,
    issuer: terms.issuer,
    client_id: terms.clientId,
    client_secret: terms.clientSecret && HIDDEN,
    scopes: terms.scopes,
    name_claim: terms.nameClaim,
    groups_claim: terms.groupsClaim,
    admin_groups: terms.adminGroups,
    approver_groups: terms.approverGroups,
  };
}

export function signInProviderRoutes(api: Api, front: Front): void {
  const { stream, sealer } = front;
  const response = responses(shown);
  const savedFor = (tenant: string) => stream.control.of(tenant).read("SignInProvider")?.terms;

  function show(request: FastifyRequest): z.infer<typeof shown> {
    const { tenant } = request.sender;
    const terms = savedFor(tenant);
    return {
      tenant_id: tenant,
      redirect_uri: redirectUriFor(front, request),
      provider: terms ? showTerms(terms) : null,
    };
  }

  /**
   * Returns the encrypted client secret to store. A stored secret is kept only for the same issuer, so that it cannot
   * be sent to another.
   */
  function sealSecret(tenant: string, { issuer, client_secret }: z.infer<typeof body>): SignInTerms["clientSecret"] {
    if (client_secret !== HIDDEN) return client_secret ? sealer.seal(tenant, Buffer.from(client_secret)) : null;
    const saved = savedFor(tenant);
    const refusal = (why: string) => invalidField(["body", "client_secret"], `${why}: give the real value`);
    if (!saved?.clientSecret || saved.issuer !== issuer) throw refusal(`${HIDDEN} stands for no secret of this issuer`);
    try {
      // The secret is encrypted again, so that an old key can be retired.
      return sealer.seal(tenant, sealer.open(tenant, saved.clientSecret));
    } catch {
      throw refusal("the saved one is sealed under a key that the server no longer has");
    }
  }

  const getSpec = spec("Get the OpenID provider that people sign in through.", "admin", { response });
  api.get(PROVIDER, getSpec, async (request) => show(request));

  const setSpec = spec("Set the sign-in provider, and sign out all who used it.", "admin", { body, response });
  api.put(PROVIDER, setSpec, async (request) => {
    const { sender, body } = request;
    const terms = {
      name: body.name ?? new URL(body.issuer).host,
      issuer: body.issuer,
      clientId: body.client_id,
      clientSecret: sealSecret(sender.tenant, body),
      scopes: body.scopes,
      nameClaim: body.name_claim,
      groupsClaim: body.groups_claim,
      adminGroups: body.admin_groups,
      approverGroups: body.approver_groups,
    };
    await discover(front, sender.tenant, terms).catch((error) => {
      throw invalidField(["body", "issuer"], `its OpenID configuration cannot be used: ${describeOidcError(error)}`);
    });
    accepted(await stream.submit(sender, { kind: "SignInProviderSet", terms }));
    return show(request);
  });

  api.delete(PROVIDER, spec("Remove the sign-in provider.", "admin", { response }), async (request) => {
    accepted(await stream.submit(request.sender, { kind: "SignInProviderSet", terms: null }));
    return show(request);
  });
}
