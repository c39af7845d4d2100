/** Run tokens: the bearer secret of one run under a mandate. The API calls it the run's `capability`. */

import { randomBytes, timingSafeEqual } from "node:crypto";
import type { RunProof } from "@headgate/schemas";
import type { Sealer } from "@headgate/sealing";
import { BadRunToken } from "../../refusal.ts";

export const RUN_TOKEN_PREFIX = "mfr1_";

/**
 * Makes a run token, and the digest that the log stores. The token names its tenant and run under a MAC, so that a
 * front can refuse a forgery without writing to the log.
 */
export function newRunToken(
  sealer: Sealer,
  tenant: string,
  runId: string,
): { readonly token: string; readonly digest: string } {
  const body = `${Buffer.from(`${tenant}/${runId}`).toString("base64url")}.${randomBytes(32).toString("base64url")}`;
  return { token: `${RUN_TOKEN_PREFIX}${body}.${macOf(sealer, body)}`, digest: digestOf(sealer, body) };
}

/** Checks a run token's MAC. It gives the tenant, and the proof with which the decider checks the run itself. */
export function verifyRunToken(sealer: Sealer, token: string): { readonly tenant: string; readonly proof: RunProof } {
  const cut = token.lastIndexOf(".");
  const body = token.slice(RUN_TOKEN_PREFIX.length, cut);
  const [shown, expected] = [Buffer.from(token.slice(cut + 1)), Buffer.from(macOf(sealer, body))];
  if (shown.length !== expected.length || !timingSafeEqual(shown, expected))
    throw new BadRunToken("This run capability is not known");
  const [tenant = "", runId = ""] = Buffer.from(body.split(".")[0] ?? "", "base64url")
    .toString()
    .split("/");
  return { tenant, proof: { runId, digest: digestOf(sealer, body) } };
}

function macOf(sealer: Sealer, body: string): string {
  return sealer.digest("run capability mac", body).slice(0, 22);
}

function digestOf(sealer: Sealer, body: string): string {
  return sealer.digest("run capability", body);
}
