/**
 * Retention markers let a verification detect that decisions were deleted too early. Retention deletes a chain's
 * decisions and its checkpoints together, and leaves nothing that says how old they were. So the signer records one
 * decision a day for each tenant in `deliveries`, which is compacted and never expires.
 */

import { timeMsOf } from "@headgate/audit";
import type { FeedEntry } from "../feed/feed.ts";
import type { Progress } from "../feed/progress.ts";
import type { PartitionContext } from "../partition-context.ts";

const DAY_MS = 86_400_000;
/** Markers are dropped by count and not by age, so that a wrong clock cannot delete them too. */
const MARKERS_PER_TENANT_MAX = 100;
const NAME = /^audit-mark\/([^/]*)\/(\d+)$/;

/** The sequence and time of one decision. It is stored as a cursor, with the time in the reader's name. */
export type RetentionMarker = { readonly sequence: number; readonly atMs: number };

function nameOf(tenant: string, { atMs }: RetentionMarker): string {
  return `audit-mark/${tenant}/${atMs}`;
}

/** Returns each tenant's markers, oldest decision first. */
function readMarkers(progress: Progress): Map<string, RetentionMarker[]> {
  const byTenant = new Map<string, RetentionMarker[]>();
  for (const name of progress.readers) {
    const [, tenant, atMs] = NAME.exec(name) ?? [];
    const sequence = progress.cursor(name);
    if (tenant === undefined || sequence === undefined) continue;
    byTenant.set(tenant, [...(byTenant.get(tenant) ?? []), { sequence, atMs: Number(atMs) }]);
  }
  for (const markers of byTenant.values()) markers.sort((a, b) => a.sequence - b.sequence);
  return byTenant;
}

/**
 * Returns the tenant's oldest marker since a time. A marker that is followed by an older one was dated by a clock that
 * was ahead, and does not count as recent.
 */
export function oldestMarkerSince(progress: Progress, tenant: string, sinceMs: number): RetentionMarker | null {
  const markers = readMarkers(progress).get(tenant) ?? [];
  return markers[markers.findLastIndex(({ atMs }) => atMs < sinceMs) + 1] ?? null;
}

/** Writes the markers of one partition. */
export class RetentionMarkers {
  readonly #context: PartitionContext;
  readonly #byTenant: Map<string, RetentionMarker[]>;

  constructor(context: PartitionContext) {
    this.#context = context;
    this.#byTenant = readMarkers(context.progress);
  }

  /** Records a marker for this decision, unless the tenant's latest marker is within a day of it. */
  add({ tenant, sequence, events: [event] }: FeedEntry): void {
    if (!event) return;
    const marker = { sequence, atMs: timeMsOf(event) };
    const markers = this.#byTenant.get(tenant) ?? [];
    const latest = markers.at(-1);
    if (latest && (sequence <= latest.sequence || Math.abs(marker.atMs - latest.atMs) < DAY_MS)) return;
    const { progress, logger, signal } = this.#context;
    progress.advance(nameOf(tenant, marker), sequence);
    markers.push(marker);
    this.#byTenant.set(tenant, markers);
    for (const old of markers.splice(0, markers.length - MARKERS_PER_TENANT_MAX)) {
      progress
        .forget(nameOf(tenant, old), signal)
        .catch((err) => signal.aborted || logger.warn({ err }, "could not remove an old retention marker"));
    }
  }
}
