import { gzipSync } from "node:zlib";
import { TRACE_FORMAT, TraceWriter, type WrittenLine } from "@headgate/analysis";
import type { QueryOf } from "@headgate/schemas";
import { limits } from "../limits.ts";
import type { ExportPage } from "../protocol.ts";
import type { Source } from "./source.ts";
import { placeAt, Walk } from "./walk.ts";

/** A lineage that is first seen in the lead's second lifetime is whole. */
const LEAD_LIFETIMES = 2;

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
  const place = cursor ?? placeAt(await shelf.startAt((sinceMs ?? 0) - LEAD_LIFETIMES * (await shelf.lifetimeMs())));
  const until = cursor?.until ?? end;
  const writer = new TraceWriter(cursor ?? { hasTerms: false, hasNames: (await shelf.itemLifetimeMs()) > 0 });
  // An earlier page has the line of the policy in force, so the walk does not give it again.
  const document = place.policyVersion === 0 ? undefined : await shelf.policy(place.policyVersion);
  if (document !== undefined) writer.lineOf({ kind: "policy", version: place.policyVersion, document });
  const walk = new Walk(source, place, untilMs);
  const isLast = await walk.advance(until, {
    take: (entry) => write(writer.lineOf(entry)),
    hasEnough: () => size >= limits.exportPageBytes || performance.now() >= endMs,
  });
  if (isLast) write({ type: "end" });
  return {
    gzipped: gzipSync(lines.join(""), { level: 1 }),
    next: isLast ? null : { ...walk.place, until, ...writer.keyed },
  };
}

function timeOf(atMs: number | null): string | undefined {
  return atMs === null ? undefined : new Date(atMs).toISOString();
}
