/** The routes that sign a browser in with a key, sign it out, and list who is signed in. */

import { openSignIns } from "@headgate/engine/state";
import type { EventBody } from "@headgate/schemas";
import type { FastifyReply } from "fastify";
import { z } from "zod";
import type { Front } from "../../front.ts";
import { setCookie } from "../../http/credentials/cookies.ts";
import {
  type Browser,
  browserWith,
  csrfTokenOf,
  findBrowser,
  newTicket,
  refuseOtherSites,
  SIGN_IN_ENDED,
  ticketIn,
} from "../../http/credentials/sign-ins.ts";
import { type Api, epochSeconds, name, responses, seconds, spec } from "../../http/schemas.ts";
import { accepted, Refusal } from "../../refusal.ts";
import type { Sender } from "../../stream/stream.ts";

const SIGN_IN = "/v1/auth/sign-in";
const SIGN_INS = "/v1/tenant/me/sign-ins";

const who = {
  key_id: z.string(),
  name: z.string(),
  role: z.enum(["admin", "approver"]),
  via: z.enum(["key", "provider"]),
};

const signInSchema = z
  .object({
    tenant_id: z.string(),
    tenant_name: z.string(),
    ...who,
    expires_at: epochSeconds,
    csrf_token: z.string().describe("Send this in X-CSRF-Token on every request except a GET."),
  })
  .meta({ id: "SignIn" });

export const signedInSchema = z.object({ sign_in: signInSchema });

function showWho({ id, name, scope, isPerson }: Browser["key"]): z.infer<z.ZodObject<typeof who>> {
  return { key_id: id, name, role: scope === "admin" ? "admin" : "approver", via: isPerson ? "provider" : "key" };
}

function show(front: Front, browser: Browser): z.infer<typeof signInSchema> {
  const { tenant, key, signIn } = browser;
  return {
    tenant_id: tenant,
    tenant_name: front.stream.control.of(tenant).read("Tenant")?.name ?? tenant,
    ...showWho(key),
    expires_at: seconds(signIn.expiresAtMs),
    csrf_token: csrfTokenOf(front, browser),
  };
}

/** Records the sign-in of the sender's key, and gives the browser its cookie. */
export async function signIn(
  front: Front,
  reply: FastifyReply,
  sender: Sender & { readonly keyId: string },
  createEvent: (proof: { readonly digest: string; readonly ttlMs: number }) => EventBody,
): Promise<z.infer<typeof signedInSchema>> {
  const { cookie, ticket } = newTicket(front, sender.tenant, sender.keyId);
  const ttlMs = front.settings.signInTtlMs;
  accepted(await front.stream.submit(sender, createEvent({ digest: ticket.digest, ttlMs })));
  const browser = browserWith(front, ticket);
  if (!browser) throw new Refusal(401, SIGN_IN_ENDED);
  setCookie(front.settings, reply.header("cache-control", "no-store"), "headgate", cookie, ttlMs);
  return { sign_in: show(front, browser) };
}

export function signInRoutes(api: Api, front: Front): void {
  const { stream, settings } = front;

  // The key comes in a header, which another site's form cannot send. So that site cannot sign a browser in to its own
  // account.
  const signInSpec = spec(
    "Sign a browser in with an API key.",
    { access: "console", takesSignIn: "nobody's", refusedAction: "sign-in.start" },
    { response: responses(signedInSchema) },
  );
  api.post(SIGN_IN, signInSpec, ({ sender, apiKey }, reply) =>
    signIn(front, reply, { ...sender, keyId: apiKey?.id ?? "" }, (proof) => ({ kind: "KeySignedIn", ...proof })),
  );

  const current = responses(z.object({ sign_in: signInSchema.nullable() }));
  api.get(SIGN_IN, spec("Get this browser's sign-in.", "public", { response: current }), async (request, reply) => {
    refuseOtherSites(request);
    const ticket = ticketIn(front, request);
    const browser = ticket && (await findBrowser(front, ticket));
    reply.header("cache-control", "no-store");
    return { sign_in: browser && show(front, browser) };
  });

  const ended = responses(z.object({ ended: z.boolean() }));
  async function end(sender: Sender, keyId: string, digest: string | null) {
    const { outcome } = accepted(await stream.submit(sender, { kind: "SignInsEnded", keyId, digest }));
    return { ended: outcome.kind === "ActionAudited" };
  }

  const signOutSpec = spec(
    "Sign this browser out.",
    { access: "console", takesSignIn: "anybody's" },
    { response: ended },
  );
  api.delete(SIGN_IN, signOutSpec, async ({ sender, ticket }, reply) => {
    const answer = ticket ? await end(sender, ticket.keyId, ticket.digest) : { ended: false };
    setCookie(settings, reply, "headgate");
    return answer;
  });

  const entry = z.object({ ...who, browsers: z.int(), signed_in_at: epochSeconds, expires_at: epochSeconds });
  const listing = responses(z.object({ tenant_id: z.string(), sign_ins: z.array(entry) }));
  const listSpec = spec("List the keys and people that are signed in, latest first.", "admin", { response: listing });
  api.get(SIGN_INS, listSpec, async ({ sender: { tenant } }) => {
    const state = stream.control.of(tenant);
    const entries = stream.control.list(tenant, "SignIns").flatMap(({ keyId }) => {
      const [open, key] = [openSignIns(state, keyId), state.read("ApiKey", keyId)?.key];
      const last = open.at(-1);
      if (!last || !key) return [];
      const times = { signed_in_at: seconds(last.atMs), expires_at: seconds(last.expiresAtMs) };
      return { ...showWho(key), browsers: open.length, ...times };
    });
    return { tenant_id: tenant, sign_ins: entries.sort((a, b) => b.signed_in_at - a.signed_in_at) };
  });

  const params = z.object({ key_id: name });
  const signOutAllSpec = spec("Sign a key or a person out of every browser.", "admin", { params, response: ended });
  api.delete(`${SIGN_INS}/:key_id`, signOutAllSpec, ({ sender, params }) => end(sender, params.key_id, null));
}
