/** Checks a run's token, and whether the run is still active. */

import { timingSafeEqual } from "node:crypto";
import type { Mandate, Outcome, Run, RunProof } from "@headgate/schemas";
import { stateLimits } from "../limits.ts";
import { type Draft, rejected } from "../state/draft.ts";
import { hasLapsed } from "../state/entities.ts";

/** A run, and the mandate that it acts under. */
export type Authority = { readonly run: Run; readonly mandate: Mandate };

export function findRun(id: string, draft: Draft): Authority | undefined {
  const run = draft.read("Run", id);
  const mandate = run && draft.read("Mandate", run.mandateId);
  return run && mandate && { run, mandate };
}

/** The run that this run token belongs to, whether or not it is still active. */
export function authorityOf({ runId, digest }: RunProof, draft: Draft): Authority | undefined {
  const found = findRun(runId, draft);
  const [stored, shown] = [Buffer.from(found?.run.tokenDigest ?? ""), Buffer.from(digest)];
  return stored.length === shown.length && timingSafeEqual(stored, shown) ? found : undefined;
}

export function unknownRunToken(): Outcome {
  return rejected("bad_capability", "This run capability is not known");
}

/**
 * Why a run may no longer act, or null if it may. An ending is written into every run below, and no run outlives its
 * parent, so the runs above are read only to check their keys.
 */
export function whyInactive({ ending, issuedAtMs, expiresAtMs, keyId, ancestors }: Run, draft: Draft): string | null {
  const inactive = (why: string): string => `Run authority is no longer active: ${why}`;
  if (ending !== null) return inactive(`the run is ${ending}`);
  if (hasLapsed(issuedAtMs, expiresAtMs, draft.atMs)) return inactive("the run has expired");
  const keyIds = [keyId, ...ancestors.map((id) => draft.read("Run", id)?.keyId ?? null)];
  const isKeyRevoked = keyIds.some((id) => id !== null && draft.read("ApiKey", id)?.revokedAtMs !== null);
  return isKeyRevoked ? inactive("the key that started it has been revoked") : null;
}

/** When a mandate's entities, with those of its runs and receipts, expire. */
export function keptUntilMs({ expiresAtMs }: Mandate): number {
  return expiresAtMs + stateLimits.mandateKeptMs;
}
