/** The audit trail as the pages read it. It has no I/O, so that tests can give a trail of their own. */
import type { Answer, Schemas } from "../api/client.ts";

export type AuditEvent = Schemas["AuditEvent"];
export type Source = AuditEvent["sources"][number];
type Found = Pick<Answer<"/v1/tenant/me/audit">, "events" | "next" | "latest">;
type Followed = Pick<Answer<"/v1/tenant/me/audit/follow">, "events" | "next">;

/** The events that match one filter. */
export type Trail = {
  search(page: { limit: number; before?: string }, signal?: AbortSignal): Promise<Found>;
  follow(page: { limit: number; after: string; timeout?: number }, signal?: AbortSignal): Promise<Followed>;
};

const PAGE_CHARS_MAX = 1024 * 1024;

/** Leaves out the late verdicts that the newer events replace. With none, it gives the same list. */
export function withoutSuperseded<Item extends { readonly id: string }>(
  items: readonly Item[],
  newer: readonly AuditEvent[],
): readonly Item[] {
  const ids = new Set(newer.flatMap(({ supersedes }) => supersedes ?? []));
  return ids.size === 0 ? items : items.filter(({ id }) => !ids.has(id));
}

/** Whether more may be ready behind it. The server also ends a page by its size. */
export function isFull({ events }: Followed, limit: number): boolean {
  return events.length >= limit || JSON.stringify(events).length >= PAGE_CHARS_MAX;
}
