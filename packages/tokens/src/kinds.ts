/** The three kinds of signed token, and the claims of each. */

import { hash } from "node:crypto";
import type { SigningKey } from "@headgate/schemas";
import { z } from "zod";

export const ISSUER = "headgate";
export const ALGORITHM = "EdDSA";

/** A kind of token. The type in its header and the purpose of its key keep one kind from being accepted as another. */
export type Kind<Claims> = {
  readonly type: string;
  readonly purpose: SigningKey["purpose"];
  readonly claims: z.ZodType<Claims>;
};

export type ClaimsOf<K> = K extends Kind<infer Claims> ? Claims : never;

function kind<Shape extends z.ZodRawShape>(type: string, purpose: SigningKey["purpose"], shape: Shape) {
  return {
    type,
    purpose,
    claims: z.object({ tenant_id: z.string(), agent_id: z.string(), exp: z.number(), ...shape }),
  };
}

/** Lets an agent repeat a call that people have approved. */
export const GRANT = kind("grant+jwt", "grant", {
  jti: z.string(),
  request_id: z.string(),
  session_id: z.string().nullable(),
  tool: z.string(),
  params_hash: z.string(),
  approvers: z.array(z.string()),
});

/** Names an agent, its instance and its user. */
export const AGENT_TOKEN = kind("agent+jwt", "token", {
  user_sub: z.string(),
  user_role: z.string().nullable(),
  agent_instance_id: z.string(),
  session_id: z.string(),
  build_hash: z.string(),
  model_version: z.string(),
  parent_agent_id: z.string().nullable(),
  /** The API key that asked for it. When that is revoked, so is the token. */
  key_id: z.string().nullable(),
});

/** Lets a tool server run one allowed call. */
export const CAPABILITY = kind("cap+jwt", "token", {
  cap_id: z.string(),
  user_sub: z.string(),
  agent_instance_id: z.string(),
  session_id: z.string(),
  tool: z.string(),
  resource: z.string(),
  params_hash: z.string(),
  scope: z.array(z.string()).readonly(),
  data_scope: z.string().nullable(),
  clearance_max: z.string(),
});

/**
 * The hash of a call's arguments in a token. Unlike the digests in the log it has no key, so that whoever has the token
 * and the arguments can check it.
 */
export function paramsHash(canonicalJson: string | Buffer): string {
  return hash("sha256", canonicalJson);
}
