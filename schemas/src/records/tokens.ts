/** The records behind signed tokens: public keys, identity providers, agent instances and capabilities. */

import { enumeration, type Infer, list, long, nullable, record, string } from "../builder.ts";
import { Assessment, ToolUse } from "./calls.ts";
import { Sealed } from "./vocabulary.ts";

export const SigningKey = record("SigningKey", "The public half of an Ed25519 key, as a JWK's `x`.", {
  id: string,
  purpose: enumeration("KeyPurpose", ["grant", "token"]),
  x: string,
});
export type SigningKey = Infer<typeof SigningKey>;

export const IdentityProvider = record("IdentityProvider", "The issuer whose JWTs name a tenant's users.", {
  issuer: string,
  audience: string,
  /** A provider has either its keys or a URL for them. */
  jwksJson: nullable(string),
  jwksUrl: nullable(string),
});
export type IdentityProvider = Infer<typeof IdentityProvider>;

export const TokenSubject = record("TokenSubject", "Whom an agent token names.", {
  agent: string,
  instance: string,
  user: string,
  session: nullable(string),
  role: nullable(string),
});

export const Instance = record("Instance", "A running copy of an agent, which has been given a token.", {
  agent: string,
  revokedAtMs: nullable(long),
});

export const Capability = record("Capability", "An allowed call that is yet to be made, and is then judged again.", {
  status: enumeration("CapabilityStatus", ["unused", "spent", "revoked"]),
  use: ToolUse,
  role: nullable(string),
  keyId: nullable(string),
  assessment: nullable(Assessment),
  arguments: nullable(Sealed),
  resource: Sealed,
  approvedRules: list(string),
  approvals: long,
  sequence: long,
  expiresAtMs: long,
});
