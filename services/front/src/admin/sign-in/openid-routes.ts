/** Signing in through a provider. It sends the browser back to the console's page, which hands its answer on. */
import { openSignIns } from "@headgate/engine";
import type { FastifyRequest } from "fastify";
import { z } from "zod";
import { cookieIn, setCookie } from "../../http/credentials/cookies.ts";
import { refuseOtherSites } from "../../http/credentials/sign-ins.ts";
import { RequestLimiter } from "../../http/request-limiter.ts";
import { type Api, answers, text } from "../../http/schemas.ts";
import { limits } from "../../limits.ts";
import type { Front } from "../../parts.ts";
import { LOG_UNREACHABLE, Refusal } from "../../refusal.ts";
import { tenantId } from "../../settings.ts";
import { type Attempt, beginAttempt, finishAttempt } from "./openid.ts";
import { welcome } from "./people.ts";
import { signedInShape, signIn } from "./routes.ts";

const OPENID = "/v1/auth/openid";
const ATTEMPT_KEPT_MS = 600_000;
/** A slow provider holds these requests, which need no key. They must not take the room of calls. */
const ATTEMPTS_IN_HAND_MAX = 128;

type Kept = Attempt & { readonly tenant: string; readonly providerSequence: number; readonly untilMs: number };

const whose = z.object({ tenant_id: tenantId.nullish().describe("By default, the server's first tenant") });

/** The provider holds it to the registered one, so a forged header gains nothing. */
export function redirectUriFor({ settings }: Front, { headers, protocol, host }: FastifyRequest): string {
  const url = URL.parse(settings.publicUrl ?? headers.origin ?? `${protocol}://${host}`);
  if (!url?.host) throw new Refusal(400, "The request does not say where this server is: set HEADGATE_PUBLIC_URL");
  return url.origin + url.pathname.replace(/\/?$/, "/");
}

export function openIdRoutes(api: Api, front: Front): void {
  const { stream, sealer, settings, metrics } = front;
  const inHand = new RequestLimiter(ATTEMPTS_IN_HAND_MAX, metrics);
  const options = { config: { access: "anonymous" }, bodyLimit: limits.tokenCharsMax } as const;

  async function providerOf(tenant: string) {
    if (!(await stream.catchUp(tenant))) throw new Refusal(503, LOG_UNREACHABLE);
    return stream.control.of(tenant).read("SignInProvider");
  }

  async function enter(request: FastifyRequest, tenant: string) {
    refuseOtherSites(request);
    const provider = await providerOf(tenant);
    if (!provider) throw new Refusal(404, `Tenant '${tenant}' has no sign-in provider`);
    request.permit?.release();
    request.permit = inHand.acquire(tenant);
    return provider;
  }

  // Signed, and not sealed: the browser that holds it may know all that is in it.
  const signed = (payload: string): string => `${payload}.${sealer.digest("openid attempt", payload)}`;

  function attemptIn(request: FastifyRequest): Kept {
    const cookie = cookieIn(settings, request, "headgate-oidc") ?? "";
    const [payload = ""] = cookie.split(".");
    const isOurs = sealer.digest("comparison", cookie) === sealer.digest("comparison", signed(payload));
    const kept: Kept | null = isOurs ? JSON.parse(Buffer.from(payload, "base64url").toString()) : null;
    if (kept && kept.untilMs > Date.now()) return kept;
    throw new Refusal(400, "This browser began no sign-in at this address in the last 10 minutes. Sign in again.");
  }

  const offer = answers(z.object({ tenant_id: z.string(), provider_name: z.string().nullable() }));
  api.get(
    OPENID,
    { schema: { summary: "Whether a tenant has a sign-in provider", querystring: whose, response: offer }, ...options },
    async ({ query }) => {
      const tenant_id = query.tenant_id ?? settings.firstTenant.id;
      return { tenant_id, provider_name: (await providerOf(tenant_id))?.terms.name ?? null };
    },
  );

  const begun = answers(z.object({ authorization_url: z.string() }));
  api.post(
    `${OPENID}/start`,
    { schema: { summary: "Begin a sign-in at the provider", body: whose, response: begun }, ...options },
    async (request, reply) => {
      const tenant = request.body.tenant_id ?? settings.firstTenant.id;
      const { terms, sequence } = await enter(request, tenant);
      const { url, attempt } = await beginAttempt(front, tenant, terms, redirectUriFor(front, request));
      const kept: Kept = { ...attempt, tenant, providerSequence: sequence, untilMs: Date.now() + ATTEMPT_KEPT_MS };
      const cookie = signed(Buffer.from(JSON.stringify(kept)).toString("base64url"));
      setCookie(settings, reply, "headgate-oidc", cookie, ATTEMPT_KEPT_MS);
      return { authorization_url: url.href };
    },
  );

  const body = z.object({ query: text(limits.tokenCharsMax).describe("What the provider sent the browser back with") });
  api.post(
    `${OPENID}/finish`,
    { schema: { summary: "Finish a sign-in at the provider", body, response: answers(signedInShape) }, ...options },
    async (request, reply) => {
      const { tenant, providerSequence, ...attempt } = attemptIn(request);
      const { terms, sequence } = await enter(request, tenant);
      setCookie(settings, reply, "headgate-oidc");
      // Or one provider's code would be shown to another.
      if (sequence !== providerSequence)
        throw new Refusal(409, "The sign-in provider has just been changed. Sign in again.");
      const person = welcome(sealer, terms, await finishAttempt(front, tenant, terms, attempt, request.body.query));
      const sender = { ...request.sender, tenant };
      if (person.kind === "stranger") {
        const { id: keyId, name: target, reason } = person;
        // The provider no longer gives them a role, and that holds for their other browsers too.
        if (openSignIns(stream.control.of(tenant), keyId).length > 0)
          await stream.submit({ ...sender, keyId }, { kind: "SignInsEnded", keyId, digest: null });
        await stream.submit(sender, { kind: "ActionRefused", action: "sign-in.start", target, reason });
        throw new Refusal(403, reason);
      }
      const { key } = person;
      const event = { kind: "PersonSignedIn", key, providerSequence } as const;
      return signIn(front, reply, { ...sender, keyId: key.id }, (proof) => ({ ...event, ...proof }));
    },
  );
}
