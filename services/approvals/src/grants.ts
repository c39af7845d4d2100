/** Signs the grant with which an agent repeats an approved call. */

import { randomUUID } from "node:crypto";
import { clock } from "@headgate/clock";
import type { Request, Sealed } from "@headgate/schemas";
import { GRANT, paramsHash } from "@headgate/tokens";
import type { Service } from "./context.ts";

const GRANT_LIFETIME_MS = 300_000;

/**
 * Returns the sealed grant, or null unless the log says that the request was approved. Each caller gets a newly signed
 * one. The decider spends the request and not the grant, so any number of grants allow only one call.
 */
export async function grantFor(
  { signer, sealer, metrics }: Service,
  tenant: string,
  { id, use, status, approvals, expiresAtMs }: Request,
  args: Sealed | null,
): Promise<Sealed | null> {
  // A waiting agent may spend the request before the reply to the approver's vote is built.
  if ((status !== "approved" && status !== "consumed") || !args) return null;
  const grant = await signer.sign(GRANT, {
    jti: randomUUID(),
    request_id: id,
    tenant_id: tenant,
    agent_id: use.agent,
    session_id: use.session,
    tool: use.tool,
    params_hash: paramsHash(sealer.open(tenant, args)),
    approvers: approvals.map(({ approver }) => approver),
    exp: Math.ceil(Math.min(clock.nowMs() + GRANT_LIFETIME_MS, expiresAtMs) / 1000),
  });
  metrics.grants.inc();
  return sealer.seal(tenant, Buffer.from(grant));
}
