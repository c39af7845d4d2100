import type { ReplyBody } from "@headgate/schemas";

/** Bounds a tenant's slow queries, which would otherwise take all of a partition's room for queries. */
export function quota(atOnceMax: number, message: string) {
  const counts = new Map<string, number>();
  return async (tenant: string, answer: () => Promise<ReplyBody>): Promise<ReplyBody> => {
    if ((counts.get(tenant) ?? 0) >= atOnceMax) return { kind: "Busy", message };
    const step = (by: number) => counts.set(tenant, (counts.get(tenant) ?? 0) + by);
    step(1);
    return answer().finally(() => step(-1));
  };
}
