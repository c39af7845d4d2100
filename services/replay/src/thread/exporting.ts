import { gzipSync } from "node:zlib";
import { TRACE_FORMAT, TraceWriter, type WrittenLine } from "@headgate/replay";
import type { QueryOf } from "@headgate/schemas";
import { limits } from "../limits.ts";
import type { ExportPage, Shelf } from "../protocol.ts";
import { LateVerdicts } from "./late-verdicts.ts";
import type { Source } from "./source.ts";
import { placeAt, Walk } from "./walk.ts";

/** An export ends at the offset that was the end when it began. */
export async function exportPage(source: Source, query: QueryOf<"ExportHistory">, end: number): Promise<ExportPage> {
  const { shelf, tenant } = source;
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
  const place = cursor ?? placeAt(await shelf.startAt(await leadStartMs(shelf, sinceMs ?? 0)));
  const until = cursor?.until ?? end;
  const writer = new TraceWriter(cursor ?? { hasTerms: false, hasNames: (await shelf.itemLifetimeMs()) > 0 });
  // An earlier page has the line of the policy in force, so the walk does not give it again.
  const document = place.policyVersion === 0 ? undefined : await shelf.policy(place.policyVersion);
  if (document !== undefined) writer.lineOf({ kind: "policy", version: place.policyVersion, document });
  const lateVerdicts = new LateVerdicts(source);
  const walk = new Walk(source, place, untilMs, lateVerdicts);
  const isLast = await walk.advance(until, {
    take: (entry) => write(writer.lineOf(entry)),
    hasEnough: () => size >= limits.exportPageBytes || performance.now() >= endMs,
    async beforePage() {
      const ahead = (times: number) => Math.min(until, walk.place.from + times * limits.exportLookAhead);
      const { readUntil } = lateVerdicts;
      if (readUntil < ahead(2)) await lateVerdicts.readAhead(Math.max(readUntil, walk.place.from), ahead(3));
    },
  });
  if (isLast) write({ type: "end" });
  return {
    gzipped: gzipSync(lines.join(""), { level: 1 }),
    next: isLast ? null : { ...walk.place, until, ...writer.keyed },
  };
}

/** A lineage is whole if it is first seen a lifetime after the export begins, so the lead is longer than that. */
async function leadStartMs(shelf: Shelf, sinceMs: number): Promise<number> {
  for (let lifetimeMs = 0, startMs = sinceMs; ; ) {
    // Further back, an older policy with a longer lifetime may count.
    const longestMs = await shelf.lifetimeMs(startMs);
    if (longestMs <= lifetimeMs) return startMs;
    lifetimeMs = longestMs;
    startMs = sinceMs - lifetimeMs - Math.min(lifetimeMs, limits.leadMarginMsMax);
  }
}

function timeOf(atMs: number | null): string | undefined {
  return atMs === null ? undefined : new Date(atMs).toISOString();
}
