import type { Proof } from "@headgate/schemas";
import { GRANT } from "@headgate/tokens";
import type { Front } from "../../parts.ts";
import { describeFlaw, verifyToken } from "./signing-keys.ts";

export function requestProof(requestId: string | null | undefined): Proof | null {
  return requestId ? { via: "approval_request", requestId, grantId: null, expiresAtMs: null, refusal: null } : null;
}

/** A bad grant still goes to the decider: it matters only if the call is held, and its refusal must be on record. */
export async function grantProof({ stream }: Front, tenant: string, grant: string): Promise<Proof> {
  const refused = (refusal: string): Proof => ({
    via: "approval_grant",
    requestId: "",
    grantId: null,
    expiresAtMs: null,
    refusal,
  });
  const verified = await verifyToken(stream, GRANT, grant.trim());
  if (verified.kind === "flawed") return refused(describeFlaw(verified.flaw, "approval grant"));
  const { tenant_id, request_id, jti, exp } = verified.claims;
  if (tenant_id !== tenant) return refused("approval tenant mismatch");
  // The log's clock says whether it has expired, so that a replay says the same.
  return { via: "approval_grant", requestId: request_id, grantId: jti, expiresAtMs: exp * 1000, refusal: null };
}
