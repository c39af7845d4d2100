/** The authorization code flow with PKCE, against a tenant's own OpenID provider. */
import { isAllowedHost, whyNotAllowed } from "@headgate/common/allowed-hosts";
import { guardedFetch } from "@headgate/common/connections";
import type { SignInTerms } from "@headgate/schemas";
import { LRUCache } from "lru-cache";
import * as oidc from "openid-client";
import type { Front } from "../../front.ts";
import { Refusal } from "../../refusal.ts";
import { type Claims, claimAt, trustedValues } from "./claims.ts";

const TIMEOUT_SECONDS = 10;
const ANSWER_BYTES_MAX = 1024 * 1024;
const DISCOVERY_KEPT_MS = 600_000;
const LOOPBACK = /^(localhost|127(\.\d+){3}|\[::1\])$/;

/** What ties the provider's answer to the browser that asked. */
export type Attempt = {
  readonly redirectUri: string;
  readonly state: string;
  readonly nonce: string;
  readonly verifier: string;
};

const discovered = new LRUCache<SignInTerms, Promise<oidc.Configuration>>({ max: 1000, ttl: DISCOVERY_KEPT_MS });

function isSecureUrl({ protocol, hostname }: URL): boolean {
  return protocol === "https:" || (protocol === "http:" && LOOPBACK.test(hostname));
}

/** Returns why the server may not call this address of a provider, or null if it may. */
function checkAddress({ settings }: Front, url: URL): string | null {
  if (!isSecureUrl(url)) return `${url.origin} is not https`;
  return isAllowedHost(settings.allowedHosts, url) ? null : `${url.host} ${whyNotAllowed(url)}`;
}

/** Describes an error of the OpenID library, which puts what went wrong in the innermost cause. */
export function describeOidcError(error: unknown): string {
  if (error instanceof oidc.AuthorizationResponseError || error instanceof oidc.ResponseBodyError)
    return [error.error, error.error_description].filter(Boolean).join(": ");
  if (error instanceof oidc.WWWAuthenticateChallengeError) return error.cause[0]?.parameters.error ?? error.message;
  if (!(error instanceof Error)) return String(error);
  if (error.cause instanceof Response) return `it answered with status ${error.cause.status}`;
  // A parser's message quotes the text, and a tenant must not read other hosts' pages through it.
  return error.cause instanceof Error && !(error.cause instanceof SyntaxError)
    ? describeOidcError(error.cause)
    : error.message;
}

/** Limits a response's size. The library reads a response whole, and a tenant chooses who sends it. */
async function limitSize(response: Response): Promise<Response> {
  if (!response.body) return response;
  const chunks: Uint8Array[] = [];
  let bytes = 0;
  for await (const chunk of response.body) {
    bytes += chunk.length;
    if (bytes > ANSWER_BYTES_MAX) throw new Error(`its answer is larger than ${ANSWER_BYTES_MAX} bytes`);
    chunks.push(chunk);
  }
  return new Response(Buffer.concat(chunks), response);
}

/**
 * Fetches a provider's OpenID configuration. Every request that is made with it is checked against the allowed hosts.
 */
export async function discover(front: Front, tenant: string, terms: SignInTerms): Promise<oidc.Configuration> {
  const secret = terms.clientSecret && front.sealer.open(tenant, terms.clientSecret).toString();
  const authenticate: oidc.ClientAuth = (server, ...rest) => {
    const takesPost = server.token_endpoint_auth_methods_supported?.includes("client_secret_post");
    const method = secret === null ? oidc.None() : (takesPost ? oidc.ClientSecretPost : oidc.ClientSecretBasic)(secret);
    return method(server, ...rest);
  };
  const config = await oidc.discovery(new URL(terms.issuer), terms.clientId, undefined, authenticate, {
    timeout: TIMEOUT_SECONDS,
    // Every address is checked below instead, where loopback may go without TLS.
    execute: [oidc.allowInsecureRequests, oidc.enableNonRepudiationChecks],
    async [oidc.customFetch](url, options) {
      const fault = checkAddress(front, new URL(url));
      if (fault !== null) throw new Error(fault);
      return limitSize(await guardedFetch(front.settings.allowedHosts)(url, options));
    },
  });
  // The console sends the browser there, so it must not be a script.
  const page = URL.parse(config.serverMetadata().authorization_endpoint ?? "");
  if (!page || !isSecureUrl(page)) throw new Error("its authorization_endpoint is not an https URL");
  return config;
}

function discoverCached(front: Front, tenant: string, terms: SignInTerms): Promise<oidc.Configuration> {
  const config = discovered.get(terms) ?? discover(front, tenant, terms);
  discovered.set(terms, config, { noUpdateTTL: true });
  return config.catch((error) => {
    discovered.delete(terms);
    throw new Refusal(503, `${terms.name} cannot be reached: ${describeOidcError(error)}`);
  });
}

/** Returns the provider's URL to send the browser to, and the secrets that `finishAttempt` will check. */
export async function beginAttempt(front: Front, tenant: string, terms: SignInTerms, redirectUri: string) {
  const [state, nonce, verifier] = [oidc.randomState(), oidc.randomNonce(), oidc.randomPKCECodeVerifier()];
  const url = oidc.buildAuthorizationUrl(await discoverCached(front, tenant, terms), {
    redirect_uri: redirectUri,
    scope: [...new Set(["openid", ...terms.scopes])].join(" "),
    state,
    nonce,
    code_challenge: await oidc.calculatePKCECodeChallenge(verifier),
    code_challenge_method: "S256",
  });
  return { url, attempt: { redirectUri, state, nonce, verifier } satisfies Attempt };
}

/** Redeems the authorization code for the person's claims. `query` is what the provider sent the browser back with. */
export async function finishAttempt(
  front: Front,
  tenant: string,
  terms: SignInTerms,
  { redirectUri, state, nonce, verifier }: Attempt,
  query: string,
): Promise<Claims> {
  const config = await discoverCached(front, tenant, terms);
  try {
    const url = Object.assign(new URL(redirectUri), { search: query });
    const checks = { expectedState: state, expectedNonce: nonce, pkceCodeVerifier: verifier };
    const tokens = await oidc.authorizationCodeGrant(config, url, checks);
    const idToken = tokens.claims();
    if (!idToken) throw new Error("it gave no ID token");
    const claims = { sub: idToken.sub, sets: [idToken] };
    const needed = [terms.nameClaim, terms.groupsClaim];
    const isEnough = needed.every((claim) => trustedValues(claims, claim).length > 0);
    if (isEnough || !config.serverMetadata().userinfo_endpoint) return claims;
    const userInfo = await oidc.fetchUserInfo(config, tokens.access_token, idToken.sub).catch((error) => {
      if (needed.some((claim) => claimAt(claims, claim) === undefined)) throw error;
      // It was asked only whether an address is verified. With no answer, the address is not.
      return {};
    });
    return { sub: idToken.sub, sets: [idToken, userInfo] };
  } catch (error) {
    throw new Refusal(401, `${terms.name} did not sign you in: ${describeOidcError(error)}`);
  }
}
