/**
 * The routes for signing in through an OpenID provider. The provider sends the browser back to the console, which posts
 * the provider's response here.
 */
import { openSignIns } from "@headgate/engine/state";
import type { FastifyRequest } from "fastify";
import { z } from "zod";
import type { Front } from "../../front.ts";
import { cookieIn, setCookie } from "../../http/credentials/cookies.ts";
import { refuseOtherSites } from "../../http/credentials/sign-ins.ts";
import { RequestLimiter } from "../../http/request-limiter.ts";
import { type Api, responses, spec, text } from "../../http/schemas.ts";
import { limits } from "../../limits.ts";
import { LOG_UNREACHABLE, Refusal } from "../../refusal.ts";
import { tenantId } from "../../settings.ts";
import { identifyPerson } from "./claims.ts";
import { type Attempt, beginAttempt, finishAttempt } from "./openid.ts";
import { signedInSchema, signIn } from "./routes.ts";

const OPENID = "/v1/auth/openid";
const ATTEMPT_KEPT_MS = 600_000;
/**
 * These requests need no key, and a slow provider keeps them open. They have their own limit, so they cannot crowd out
 * calls.
 */
const ATTEMPTS_IN_FLIGHT_MAX = 128;

type StoredAttempt = Attempt & { readonly tenant: string; readonly providerSequence: number; readonly untilMs: number };

const tenantChoice = z.object({ tenant_id: tenantId.nullish().describe("The default is the server's first tenant.") });

/**
 * Returns the console's URL, for the redirect. The provider checks it against the registered one, so a forged header
 * gains nothing.
 */
export function redirectUriFor({ settings }: Front, { headers, protocol, host }: FastifyRequest): string {
  const url = URL.parse(settings.publicUrl ?? headers.origin ?? `${protocol}://${host}`);
  if (!url?.host) throw new Refusal(400, "The request does not say where this server is: set HEADGATE_PUBLIC_URL");
  return url.origin + url.pathname.replace(/\/?$/, "/");
}

export function openIdRoutes(api: Api, front: Front): void {
  const { stream, sealer, settings, metrics } = front;
  const attemptLimiter = new RequestLimiter(ATTEMPTS_IN_FLIGHT_MAX, metrics);
  const bodyLimit = limits.tokenCharsMax;

  async function loadProvider(tenant: string) {
    if (!(await stream.catchUp(tenant))) throw new Refusal(503, LOG_UNREACHABLE);
    return stream.control.of(tenant).read("SignInProvider");
  }

  async function admitAttempt(request: FastifyRequest, tenant: string) {
    refuseOtherSites(request);
    const provider = await loadProvider(tenant);
    if (!provider) throw new Refusal(404, `Tenant '${tenant}' has no sign-in provider`);
    request.permit?.release();
    request.permit = attemptLimiter.acquire(tenant);
    return provider;
  }

  // The cookie is signed but not encrypted, because the browser may know everything in it.
  const signed = (payload: string): string => `${payload}.${sealer.digest("openid attempt", payload)}`;

  function readAttempt(request: FastifyRequest): StoredAttempt {
    const cookie = cookieIn(settings, request, "headgate-oidc") ?? "";
    const [payload = ""] = cookie.split(".");
    const isOurs = sealer.digest("comparison", cookie) === sealer.digest("comparison", signed(payload));
    const kept: StoredAttempt | null = isOurs ? JSON.parse(Buffer.from(payload, "base64url").toString()) : null;
    if (kept && kept.untilMs > Date.now()) return kept;
    throw new Refusal(400, "This browser began no sign-in at this address in the last 10 minutes. Sign in again.");
  }

  const offer = responses(z.object({ tenant_id: z.string(), provider_name: z.string().nullable() }));
  const getSpec = spec("Get the name of a tenant's sign-in provider.", "anonymous", {
    querystring: tenantChoice,
    response: offer,
  });
  api.get(OPENID, { ...getSpec, bodyLimit }, async ({ query }) => {
    const tenant_id = query.tenant_id ?? settings.firstTenant.id;
    return { tenant_id, provider_name: (await loadProvider(tenant_id))?.terms.name ?? null };
  });

  const begun = responses(z.object({ authorization_url: z.string() }));
  const startSpec = spec("Start an OpenID sign-in.", "anonymous", { body: tenantChoice, response: begun });
  api.post(`${OPENID}/start`, { ...startSpec, bodyLimit }, async (request, reply) => {
    const tenant = request.body.tenant_id ?? settings.firstTenant.id;
    const { terms, sequence } = await admitAttempt(request, tenant);
    const { url, attempt } = await beginAttempt(front, tenant, terms, redirectUriFor(front, request));
    const kept: StoredAttempt = {
      ...attempt,
      tenant,
      providerSequence: sequence,
      untilMs: Date.now() + ATTEMPT_KEPT_MS,
    };
    const cookie = signed(Buffer.from(JSON.stringify(kept)).toString("base64url"));
    setCookie(settings, reply, "headgate-oidc", cookie, ATTEMPT_KEPT_MS);
    return { authorization_url: url.href };
  });

  const body = z.object({ query: text(limits.tokenCharsMax).describe("The query string of the provider's redirect.") });
  const finishSpec = spec("Finish an OpenID sign-in.", "anonymous", { body, response: responses(signedInSchema) });
  api.post(`${OPENID}/finish`, { ...finishSpec, bodyLimit }, async (request, reply) => {
    const { tenant, providerSequence, ...attempt } = readAttempt(request);
    const { terms, sequence } = await admitAttempt(request, tenant);
    setCookie(settings, reply, "headgate-oidc");
    // Without this check, one provider's authorization code could be sent to another.
    if (sequence !== providerSequence)
      throw new Refusal(409, "The sign-in provider has just been changed. Sign in again.");
    const person = identifyPerson(
      sealer,
      terms,
      await finishAttempt(front, tenant, terms, attempt, request.body.query),
    );
    const sender = { ...request.sender, tenant };
    if (person.kind === "no-role") {
      const { id: keyId, name: target, reason } = person;
      // The provider no longer gives this person a role, so their other browsers are signed out too.
      if (openSignIns(stream.control.of(tenant), keyId).length > 0)
        await stream.submit({ ...sender, keyId }, { kind: "SignInsEnded", keyId, digest: null });
      await stream.submit(sender, { kind: "ActionRefused", action: "sign-in.start", target, reason });
      throw new Refusal(403, reason);
    }
    const { key } = person;
    const event = { kind: "PersonSignedIn", key, providerSequence } as const;
    return signIn(front, reply, { ...sender, keyId: key.id }, (proof) => ({ ...event, ...proof }));
  });
}
