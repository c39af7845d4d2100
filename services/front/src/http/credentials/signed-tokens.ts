/** Signs and verifies JWTs, such as agent tokens, with keys whose public halves are in the log. */

import { NO_TENANT } from "@headgate/event-store";
import { AGENT_TOKEN, type ClaimsOf, type Flaw, type Kind, Signer, type Verified, verify } from "@headgate/tokens";
import { accepted, BadAgentToken, LOG_UNREACHABLE, Refusal } from "../../refusal.ts";
import type { Stream } from "../../stream/stream.ts";

/** Makes this front's signer, which puts each new public key in the log before it signs with it. */
export function openSigner(stream: Stream, rotationMs: number): Signer {
  return new Signer({
    purpose: "token",
    rotationMs,
    publish: async (body) =>
      void accepted(await stream.submit({ tenant: NO_TENANT, keyId: null, traceparent: null }, body)),
  });
}

/** Checks a token against the keys in the log. It is refused with 503 if its key cannot be looked up. */
export function verifyToken<Claims>(stream: Stream, kind: Kind<Claims>, token: string): Promise<Verified<Claims>> {
  const known = (id: string) => stream.control.of(NO_TENANT).read("SigningKey", id);
  return verify(kind, token, async (id) => {
    // Another process may have made the key a moment ago.
    if (!known(id) && !(await stream.catchUp(NO_TENANT))) throw new Refusal(503, LOG_UNREACHABLE);
    return known(id);
  });
}

/** The claims of a verified agent token. */
export type AgentToken = ClaimsOf<typeof AGENT_TOKEN>;

/** Verifies an agent token. The decider checks later that neither its instance nor its key has been revoked. */
export async function verifyAgentToken(stream: Stream, token: string): Promise<AgentToken> {
  const verified = await verifyToken(stream, AGENT_TOKEN, token);
  if (verified.kind === "flawed") throw new BadAgentToken(describeFlaw(verified.flaw, "agent token"));
  if (verified.kind === "expired") throw new BadAgentToken("agent token expired");
  return verified.claims;
}

/** Says what is wrong with a token. `noun` is the kind of token that was expected. */
export function describeFlaw(flaw: Flaw, noun: string): string {
  switch (flaw) {
    case "malformed":
      return `malformed ${noun}`;
    case "wrong-kind":
      return `wrong kind of token (expected: ${noun})`;
    case "unknown-key":
      return `invalid ${noun} signature (unknown signing key)`;
    case "bad-signature":
      return `invalid ${noun} signature`;
  }
}
