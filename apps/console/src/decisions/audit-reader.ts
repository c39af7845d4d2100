/** The interface through which the pages read the audit. This file does no I/O, so that tests can supply a fake. */
import type { ResponseBody, Schemas } from "../api/client.ts";

export type AuditEvent = Schemas["AuditEvent"];
export type Source = AuditEvent["sources"][number];
type SearchPage = Pick<ResponseBody<"/v1/tenant/me/audit">, "events" | "next" | "latest">;
type FollowPage = Pick<ResponseBody<"/v1/tenant/me/audit/follow">, "events" | "next">;

/** Reads the events that match one filter: `search` pages backwards, and `follow` waits for new events. */
export type AuditReader = {
  search(page: { limit: number; before?: string }, signal?: AbortSignal): Promise<SearchPage>;
  follow(page: { limit: number; after: string; timeout?: number }, signal?: AbortSignal): Promise<FollowPage>;
};

const PAGE_CHARS_MAX = 1024 * 1024;

/** Removes the late verdicts that the newer events replace. Returns the same list if those events replace nothing. */
export function withoutSuperseded<Item extends { readonly id: string }>(
  items: readonly Item[],
  newer: readonly AuditEvent[],
): readonly Item[] {
  const ids = new Set(newer.flatMap(({ supersedes }) => supersedes ?? []));
  return ids.size === 0 ? items : items.filter(({ id }) => !ids.has(id));
}

/** Whether more events may be ready after this page. The server limits a page by its size as well as its count. */
export function isFull({ events }: FollowPage, limit: number): boolean {
  return events.length >= limit || JSON.stringify(events).length >= PAGE_CHARS_MAX;
}
