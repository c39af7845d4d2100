/** A real OpenID provider on loopback. Its sign-in page takes a person's id, and asks for no password. */
import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { exportJWK, generateKeyPair } from "jose";
import Provider from "oidc-provider";

const LOGIN_PAGE = `<!doctype html><html lang="en"><title>Acme ID</title><link rel="icon" href="/none"><h1>Acme ID</h1>
<form method="post"><label>Person <input name="person"></label><button>Log in</button></form>`;

/**
 * `people` gives each id's claims, and may be changed. An address is verified unless they say otherwise. An id that it
 * lacks declines to sign in.
 */
export async function startProvider(redirectUri: string, people = {}, { hostname = "127.0.0.1", ...changes } = {}) {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const issuer = `http://${hostname}:${server.address().port}`;
  const client = { client_id: "headgate", client_secret: "a-secret-of-the-test" };
  const { privateKey } = await generateKeyPair("RS256", { extractable: true });
  const provider = new Provider(issuer, {
    clients: [{ ...client, redirect_uris: [redirectUri] }],
    jwks: { keys: [await exportJWK(privateKey)] },
    cookies: { keys: ["a-key-of-the-test"] },
    claims: { email: ["email", "email_verified"], profile: ["name", "groups", "realm"] },
    features: { devInteractions: { enabled: false } },
    pkce: { required: () => true },
    ttl: { AccessToken: 600, Grant: 600, IdToken: 600, Interaction: 600, Session: 600 },
    findAccount: (_context, sub) => ({ accountId: sub, claims: () => ({ sub, email_verified: true, ...people[sub] }) }),
    ...changes,
  });

  async function logIn(request, response) {
    const { params } = await provider.interactionDetails(request, response);
    const accountId = new URLSearchParams(await text(request)).get("person");
    if (!people[accountId])
      return provider.interactionFinished(request, response, { error: "access_denied", error_description: "declined" });
    const grant = new provider.Grant({ accountId, clientId: params.client_id });
    grant.addOIDCScope(params.scope);
    await provider.interactionFinished(request, response, {
      login: { accountId },
      consent: { grantId: await grant.save() },
    });
  }

  const serve = provider.callback();
  server.on("request", (request, response) => {
    if (!request.url.startsWith("/interaction/")) return serve(request, response);
    if (request.method === "POST") return logIn(request, response);
    return response.setHeader("content-type", "text/html").end(LOGIN_PAGE);
  });
  return {
    issuer,
    host: new URL(issuer).host,
    /** A body for PUT /v1/tenant/me/sign-in-provider. */
    settings: { name: "Acme ID", issuer, ...client, admin_groups: ["security"], approver_groups: ["legal"] },
    close() {
      server.close().closeAllConnections();
    },
  };
}
