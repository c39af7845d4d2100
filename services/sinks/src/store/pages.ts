/** Answers the queries that return a page of audit events: search, follow and export. */

import { gzipSync } from "node:zlib";
import type { Bounds } from "@headgate/log";
import type { AuditAnswer, QueryOf } from "@headgate/schemas";
import type { Sealer } from "@headgate/sealing";
import { BAD_CURSOR, Cursors } from "../query-cursors.ts";
import type { AuditIndex } from "./audit-index.ts";
import type { Position } from "./chunks.ts";
import { csvOf } from "./csv.ts";
import type { AuditStore, Hit } from "./store.ts";

const PAGE_CHARS_MAX = 1024 * 1024;
const EXPORT_EVENTS_MAX = 1000;

export type PageQuery = QueryOf<"SearchAudit" | "FollowAudit" | "ExportAudit">;

/**
 * What a page's cursor contains. It is a position in the log, so any copy of the index understands it. Only an export
 * has an end offset.
 */
type CursorValue = readonly [offset: number, index: number, endOffset?: number];

const GONE = {
  kind: "AuditRefused",
  reason: "gone",
  message: "The log no longer keeps all that came after this cursor. Start again without it.",
} as const;
const PAST_THE_END = { ...GONE, message: "The log ends before this cursor. Run headgate audit verify." };

/** Answers with one page of the tenant's events, compressed and sealed. */
export async function answerPage(
  audit: AuditIndex,
  sealer: Sealer,
  tenant: string,
  query: PageQuery,
): Promise<AuditAnswer> {
  const cursors = new Cursors<CursorValue>(sealer, "events");
  const pageCursors = query.kind === "ExportAudit" ? new Cursors<CursorValue>(sealer, "export") : cursors;
  const resumeAt = query.cursor === null ? undefined : pageCursors.read(tenant, query.cursor);
  if (resumeAt === null) return BAD_CURSOR;

  return audit.read((store, bounds): AuditAnswer => {
    if (resumeAt && resumeAt[0] > bounds.end) return PAST_THE_END;
    if (resumeAt && resumeAt[0] < bounds.start && query.kind !== "SearchAudit") return GONE;
    // An event cannot be retracted from a follower, so a follower waits for a late verdict to settle, as a sink does.
    const isFollowing = query.kind === "FollowAudit" && resumeAt !== undefined;
    const end = isFollowing ? Math.max(resumeAt[0], Math.min(bounds.end, audit.unsettledFrom)) : bounds.end;
    const { hits, next } = pageOf(store, { start: bounds.start, end }, tenant, query, resumeAt);
    return {
      kind: "AuditFound",
      lines: sealer.seal(tenant, gzipSync(textOf(hits, query), { level: 1 })),
      next: next && pageCursors.write(tenant, next),
      latest: cursors.write(tenant, end === resumeAt?.[0] && isFollowing ? resumeAt : [end, 0]),
      endOffset: end,
    };
  });
}

function pageOf(
  store: AuditStore,
  { start, end }: Bounds,
  tenant: string,
  query: PageQuery,
  resumeAt: CursorValue | undefined,
): { readonly hits: readonly Hit[]; readonly next: CursorValue | null } {
  const { filter } = query;
  const at = (offset: number): Position => ({ offset, index: 0 });
  const cursor = resumeAt && { offset: resumeAt[0], index: resumeAt[1] };
  if (query.kind === "SearchAudit") {
    const found = store.find({ tenant, filter, from: at(start), until: cursor ?? at(end), order: "DESC" });
    const { hits, following } = take(found, query.limit);
    const last = hits.at(-1);
    return { hits, next: following && last ? [last.offset, last.index] : null };
  }
  const isExport = query.kind === "ExportAudit";
  const from = cursor ?? at(isExport || filter.sinceMs !== null ? start : end);
  const until = resumeAt?.[2] ?? end;
  const found = store.find({ tenant, filter, from, until: at(until), order: "ASC" });
  const { hits, following } = take(found, isExport ? EXPORT_EVENTS_MAX : query.limit);
  if (!following) return { hits, next: null };
  return { hits, next: isExport ? [following.offset, following.index, until] : [following.offset, following.index] };
}

/** Takes as many hits as fit in a page. `following` is the first hit that did not fit. */
function take(found: Iterable<Hit>, limit: number): { readonly hits: Hit[]; readonly following: Hit | null } {
  const hits: Hit[] = [];
  let chars = 0;
  for (const hit of found) {
    if (hits.length >= limit || chars >= PAGE_CHARS_MAX) return { hits, following: hit };
    hits.push(hit);
    chars += hit.json.length;
  }
  return { hits, following: null };
}

function textOf(hits: readonly Hit[], query: PageQuery): string {
  if (query.kind !== "ExportAudit" || query.format === "jsonl") return hits.map(({ json }) => `${json}\n`).join("");
  const events = hits.map(({ event }) => event);
  return csvOf(events, query.cursor === null);
}
