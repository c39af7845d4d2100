import { randomBytes, timingSafeEqual } from "node:crypto";
import type { RunProof } from "@headgate/schemas";
import type { Sealer } from "@headgate/sealing";
import { BadCapability } from "../../refusal.ts";

export const RUN_PREFIX = "mfr1_";

/** It names its tenant and run, under a MAC, so that a front can refuse a forgery without writing to the log. */
export function newCapability(
  sealer: Sealer,
  tenant: string,
  runId: string,
): { readonly capability: string; readonly digest: string } {
  const body = `${Buffer.from(`${tenant}/${runId}`).toString("base64url")}.${randomBytes(32).toString("base64url")}`;
  return { capability: `${RUN_PREFIX}${body}.${macOf(sealer, body)}`, digest: digestOf(sealer, body) };
}

export function readCapability(
  sealer: Sealer,
  capability: string,
): { readonly tenant: string; readonly proof: RunProof } {
  const cut = capability.lastIndexOf(".");
  const body = capability.slice(RUN_PREFIX.length, cut);
  const [shown, expected] = [Buffer.from(capability.slice(cut + 1)), Buffer.from(macOf(sealer, body))];
  if (shown.length !== expected.length || !timingSafeEqual(shown, expected))
    throw new BadCapability("This run capability is not known");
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
