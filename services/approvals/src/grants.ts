import { randomUUID } from "node:crypto";
import { clock } from "@headgate/clock";
import type { Request, Sealed } from "@headgate/schemas";
import { GRANT, paramsHash } from "@headgate/tokens";
import type { Service } from "./parts.ts";

const GRANT_LIFETIME_MS = 300_000;

/**
 * Null unless the log says that the request was approved. It is signed anew for each asker: the decider spends the
 * request, so any number of grants buy one call.
 */
export async function grantFor(
  { signer, sealer, metrics }: Service,
  tenant: string,
  { id, use, status, approvals, expiresAtMs }: Request,
  args: Sealed | null,
): Promise<Sealed | null> {
  // An agent that waits may spend a request before the approver's own answer is made up.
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
