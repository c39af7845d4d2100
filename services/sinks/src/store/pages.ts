import { gzipSync } from "node:zlib";
import type { Bounds } from "@headgate/log";
import type { AuditAnswer, QueryOf } from "@headgate/schemas";
import type { Sealer } from "@headgate/sealing";
import type { Position } from "./chunks.ts";
import { csvOf } from "./csv.ts";
import { BAD_CURSOR, Cursors } from "./cursors.ts";
import type { Hit, Store } from "./store.ts";
import { refusalOf, type View } from "./view.ts";

const PAGE_CHARS_MAX = 1024 * 1024;
const EXPORT_EVENTS_MAX = 1000;

export type PageQuery = QueryOf<"SearchAudit" | "FollowAudit" | "ExportAudit">;

/** It is in the log's terms, so any copy of the view understands it. Only an export has an end. */
type Place = readonly [offset: number, index: number, endOffset?: number];

const GONE = {
  kind: "AuditRefused",
  reason: "gone",
  message: "The log no longer keeps all that came after this cursor. Start again without it.",
} as const;
const PAST_THE_END = { ...GONE, message: "The log ends before this cursor. Run headgate audit verify." };

export async function answerPage(view: View, sealer: Sealer, tenant: string, query: PageQuery): Promise<AuditAnswer> {
  const cursors = new Cursors<Place>(sealer, "events");
  const pageCursors = query.kind === "ExportAudit" ? new Cursors<Place>(sealer, "export") : cursors;
  const place = query.cursor === null ? undefined : pageCursors.read(tenant, query.cursor);
  if (place === null) return BAD_CURSOR;

  const reading = await view.read((store, bounds): AuditAnswer => {
    if (place && place[0] > bounds.end) return PAST_THE_END;
    if (place && place[0] < bounds.start && query.kind !== "SearchAudit") return GONE;
    // An event cannot be taken back from a follower, so it waits for a late verdict to settle, as a sink does.
    const isFollowing = query.kind === "FollowAudit" && place !== undefined;
    const end = isFollowing ? Math.max(place[0], Math.min(bounds.end, view.unsettledFrom)) : bounds.end;
    const { hits, next } = pageOf(store, { start: bounds.start, end }, tenant, query, place);
    return {
      kind: "AuditFound",
      lines: sealer.seal(tenant, gzipSync(textOf(hits, query), { level: 1 })),
      next: next && pageCursors.write(tenant, next),
      latest: cursors.write(tenant, end === place?.[0] && isFollowing ? place : [end, 0]),
      endOffset: end,
    };
  });
  return reading.kind === "read" ? reading.result : refusalOf(reading);
}

function pageOf(
  store: Store,
  { start, end }: Bounds,
  tenant: string,
  query: PageQuery,
  place: Place | undefined,
): { readonly hits: readonly Hit[]; readonly next: Place | null } {
  const { filter } = query;
  const at = (offset: number): Position => ({ offset, index: 0 });
  const cursor = place && { offset: place[0], index: place[1] };
  if (query.kind === "SearchAudit") {
    const found = store.find({ tenant, filter, from: at(start), until: cursor ?? at(end), order: "DESC" });
    const { hits, following } = take(found, query.limit);
    const last = hits.at(-1);
    return { hits, next: following && last ? [last.offset, last.index] : null };
  }
  const isExport = query.kind === "ExportAudit";
  const from = cursor ?? at(isExport || filter.sinceMs !== null ? start : end);
  const until = place?.[2] ?? end;
  const found = store.find({ tenant, filter, from, until: at(until), order: "ASC" });
  const { hits, following } = take(found, isExport ? EXPORT_EVENTS_MAX : query.limit);
  if (!following) return { hits, next: null };
  return { hits, next: isExport ? [following.offset, following.index, until] : [following.offset, following.index] };
}

/** `following` is the first that did not fit. */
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
