/** Verifies the user on whose behalf an agent acts, against the tenant's identity provider. */

import { clock } from "@headgate/clock";
import { isAllowedHost } from "@headgate/common/allowed-hosts";
import { guardedFetch } from "@headgate/common/connections";
import type { IdentityProvider } from "@headgate/schemas";
import { createLocalJWKSet, createRemoteJWKSet, customFetch, errors, type JWTVerifyGetKey, jwtVerify } from "jose";
import type { Front } from "../front.ts";
import { name } from "../http/schemas.ts";
import { Refusal } from "../refusal.ts";

const CLOCK_TOLERANCE_SECONDS = 30;
const keySets = new WeakMap<IdentityProvider, JWTVerifyGetKey>();

/** Gives the `sub` of the JWT in X-On-Behalf-Of. One that cannot be verified is refused, and never ignored. */
export async function verifiedUser(front: Front, tenant: string, header: string): Promise<string> {
  const { stream } = front;
  const current = () => stream.control.of(tenant).read("IdentityProvider");
  const jwt = header.replace(/^Bearer +/i, "");
  const provider = current();
  try {
    return await userOf(front, provider, jwt);
  } catch (error) {
    // The provider may have been set a moment ago, through another front.
    await stream.catchUp(tenant);
    if (current() === provider) throw error;
    return userOf(front, current(), jwt);
  }
}

async function userOf(front: Front, provider: IdentityProvider | undefined, jwt: string): Promise<string> {
  const refusal = (why: string): Refusal => new Refusal(401, `X-On-Behalf-Of cannot be verified: ${why}`);
  if (!provider) throw refusal("the tenant has no identity provider. PUT /v1/tenant/me/identity-provider sets one.");
  const { issuer, audience } = provider;
  const keys = keySets.get(provider) ?? keySetOf(front, provider);
  keySets.set(provider, keys);
  const options = { issuer, audience, requiredClaims: ["exp", "sub"], clockTolerance: CLOCK_TOLERANCE_SECONDS };
  const currentDate = new Date(clock.nowMs());
  const { payload } = await jwtVerify(jwt, keys, { ...options, currentDate }).catch((error: Error) => {
    throw error instanceof Refusal ? error : refusal(error.message);
  });
  const user = name.safeParse(payload.sub);
  if (!user.success) throw refusal(`"sub" claim: ${user.error.issues[0]?.message}`);
  return user.data;
}

function keySetOf({ settings, logger }: Front, { jwksJson, jwksUrl }: IdentityProvider): JWTVerifyGetKey {
  if (jwksUrl === null) return createLocalJWKSet(JSON.parse(jwksJson ?? ""));
  const url = new URL(jwksUrl);
  if (!isAllowedHost(settings.allowedHosts, url)) {
    throw new Refusal(503, `The identity provider's host, ${url.host}, is no longer in HEADGATE_ALLOWED_HOSTS`);
  }
  const remote = createRemoteJWKSet(url, { [customFetch]: guardedFetch(settings.allowedHosts) });
  const tokenFaults = [errors.JWKSNoMatchingKey, errors.JWKSMultipleMatchingKeys, errors.JOSENotSupported];
  return (header, token) =>
    remote(header, token).catch((err) => {
      if (tokenFaults.some((fault) => err instanceof fault)) throw err;
      logger.warn({ err, host: url.host }, "cannot fetch an identity provider's keys");
      throw new Refusal(503, `The identity provider's keys cannot be fetched from ${url.host}`);
    });
}
