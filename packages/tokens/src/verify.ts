/** Verifies signed tokens. */

import { clock } from "@headgate/clock";
import { CLOCK_SKEW_MS_MAX, type SigningKey } from "@headgate/schemas";
import { decodeProtectedHeader, errors, jwtVerify, type ProtectedHeaderParameters } from "jose";
import { ALGORITHM, ISSUER, type Kind } from "./kinds.ts";

/** Why a token is invalid. */
export type Flaw = "malformed" | "wrong-kind" | "unknown-key" | "bad-signature";

/** The result of verifying a token. An expired token has a good signature, so its claims can be believed. */
export type Verified<Claims> =
  { readonly kind: "valid" | "expired"; readonly claims: Claims } | { readonly kind: "flawed"; readonly flaw: Flaw };

/** A signing key as it appears in the JWKS. */
export function publicJwk({ id, x }: SigningKey) {
  return { kty: "OKP", crv: "Ed25519", x, kid: id, alg: ALGORITHM, use: "sig" };
}

/** jose imports a JWK once for each object that it is given. */
const jwks = new WeakMap<SigningKey, ReturnType<typeof publicJwk>>();

/** Checks a token's type, signature, claims and expiry. */
export async function verify<Claims>(
  { type, purpose, claims }: Kind<Claims>,
  token: string,
  findKey: (id: string) => Promise<SigningKey | undefined>,
): Promise<Verified<Claims>> {
  const header = headerOf(token);
  if (!header) return flawed("malformed");
  const key = typeof header.kid === "string" ? await findKey(header.kid) : undefined;
  if (!key) return flawed("unknown-key");
  if (header.typ !== type || key.purpose !== purpose) return flawed("wrong-kind");
  // Base64 has spare bits at its end, so several spellings of a signature would pass.
  const signature = token.slice(token.lastIndexOf(".") + 1);
  if (Buffer.from(signature, "base64url").toString("base64url") !== signature) return flawed("bad-signature");

  const jwk = jwks.get(key) ?? publicJwk(key);
  jwks.set(key, jwk);
  try {
    const nowMs = clock.nowMs();
    const options = { algorithms: [ALGORITHM], issuer: ISSUER, currentDate: new Date(nowMs) };
    const { payload } = await jwtVerify(token, jwk, options);
    // A token that was signed while the clock was ahead would outlast its lifetime by as much as the clock was wrong.
    const isFromFuture = (payload.iat ?? 0) * 1000 > nowMs + CLOCK_SKEW_MS_MAX;
    return { kind: isFromFuture ? "expired" : "valid", claims: claims.parse(payload) };
  } catch (error) {
    if (error instanceof errors.JWTExpired) return { kind: "expired", claims: claims.parse(error.payload) };
    if (error instanceof errors.JOSEError) return flawed("bad-signature");
    throw error;
  }
}

function headerOf(token: string): ProtectedHeaderParameters | null {
  try {
    return /^[\w-]+\.[\w-]+\.[\w-]*$/.test(token) ? decodeProtectedHeader(token) : null;
  } catch {
    return null;
  }
}

function flawed(flaw: Flaw): Verified<never> {
  return { kind: "flawed", flaw };
}
