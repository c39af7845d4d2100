/** Writes one page of an export, on a worker thread. */

import { gzipSync } from "node:zlib";
import { TRACE_FORMAT, TraceWriter, type WrittenLine } from "@headgate/replay";
import type { QueryOf } from "@headgate/schemas";
import { limits } from "../limits.ts";
import type { ExportPage, HistoryReader } from "../protocol.ts";
import type { HistorySource } from "./source.ts";
import { SupersededVerdicts } from "./superseded-verdicts.ts";
import { HistoryWalk, placeAt } from "./walk.ts";

/** Writes the page at the query's cursor. An export ends at the offset that was the log's end when it began. */
export async function exportPage(
  source: HistorySource,
  query: QueryOf<"ExportHistory">,
  end: number,
): Promise<ExportPage> {
  const { history, tenant } = source;
  const { sinceMs, untilMs, cursor } = query;
  const endMs = performance.now() + limits.answerMsMax;
  const lines: string[] = [];
  let size = 0;
  const write = (line: WrittenLine): void => {
    const text = `${JSON.stringify(line)}\n`;
    lines.push(text);
    size += Buffer.byteLength(text);
  };

  const window = { since: timeOf(sinceMs), until: timeOf(untilMs) };
  if (!cursor) write({ type: "start", format: TRACE_FORMAT, tenant_id: tenant, ...window });
  const place = cursor ?? placeAt(await history.startAt(await lookbackStartMs(history, sinceMs ?? 0)));
  const until = cursor?.until ?? end;
  const writer = new TraceWriter(cursor ?? { hasTerms: false, hasNames: (await history.itemLifetimeMs()) > 0 });
  // An earlier page has the line of the policy in force, so the walk does not give it again.
  const document = place.policyVersion === 0 ? undefined : await history.policy(place.policyVersion);
  if (document !== undefined) writer.lineOf({ kind: "policy", version: place.policyVersion, document });
  const superseded = new SupersededVerdicts(source);
  const walk = new HistoryWalk(source, place, untilMs, superseded);
  const isLast = await walk.advance(until, {
    take: (entry) => write(writer.lineOf(entry)),
    hasEnough: () => size >= limits.exportPageBytes || performance.now() >= endMs,
    async beforePage() {
      const ahead = (times: number) => Math.min(until, walk.place.from + times * limits.exportLookAhead);
      const { readUntil } = superseded;
      if (readUntil < ahead(2)) await superseded.readAhead(Math.max(readUntil, walk.place.from), ahead(3));
    },
  });
  if (isLast) write({ type: "end" });
  return {
    gzipped: gzipSync(lines.join(""), { level: 1 }),
    next: isLast ? null : { ...walk.place, until, ...writer.keyed },
  };
}

/**
 * Gives the time at which an export begins. A lineage is complete only if it is first seen at least a lifetime after
 * that, so the export looks back further than one lifetime before its window.
 */
async function lookbackStartMs(history: HistoryReader, sinceMs: number): Promise<number> {
  for (let lifetimeMs = 0, startMs = sinceMs; ; ) {
    // Further back, an older policy with a longer lifetime may count.
    const longestMs = await history.lifetimeMs(startMs);
    if (longestMs <= lifetimeMs) return startMs;
    lifetimeMs = longestMs;
    startMs = sinceMs - lifetimeMs - Math.min(lifetimeMs, limits.lookbackMarginMsMax);
  }
}

function timeOf(atMs: number | null): string | undefined {
  return atMs === null ? undefined : new Date(atMs).toISOString();
}
