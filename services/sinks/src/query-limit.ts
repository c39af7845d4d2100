/** A per-tenant concurrency limit for slow queries. */

import type { ReplyBody } from "@headgate/schemas";

/**
 * Returns a function that runs a query, or replies `Busy` if the tenant has too many running. Without it, one tenant
 * could take all the queries that a partition answers at once.
 */
export function limitPerTenant(concurrencyMax: number, message: string) {
  const counts = new Map<string, number>();
  return async (tenant: string, answer: () => Promise<ReplyBody>): Promise<ReplyBody> => {
    if ((counts.get(tenant) ?? 0) >= concurrencyMax) return { kind: "Busy", message };
    const step = (by: number) => counts.set(tenant, (counts.get(tenant) ?? 0) + by);
    step(1);
    return answer().finally(() => step(-1));
  };
}
