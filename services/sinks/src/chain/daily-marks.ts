/**
 * Retention takes a chain's decisions and its checkpoints together, and leaves nothing that says how old they were. So
 * the signer notes one decision a day for each tenant in `deliveries`, which is compacted and which no clock empties.
 */
import type { Entry } from "../feed.ts";
import type { Desk } from "../parts.ts";
import type { Progress } from "../progress.ts";

const DAY_MS = 86_400_000;
/** Marks are dropped by their number and not by their age, so that a wrong clock cannot take them too. */
const MARKS_PER_TENANT_MAX = 100;
const NAME = /^audit-mark\/([^/]*)\/(\d+)$/;

export type Mark = { readonly sequence: number; readonly atMs: number };

function nameOf(tenant: string, { atMs }: Mark): string {
  return `audit-mark/${tenant}/${atMs}`;
}

/** Each tenant's marks, oldest decision first. */
function readMarks(progress: Progress): Map<string, Mark[]> {
  const byTenant = new Map<string, Mark[]>();
  for (const name of progress.readers) {
    const [, tenant, atMs] = NAME.exec(name) ?? [];
    const sequence = progress.cursor(name);
    if (tenant === undefined || sequence === undefined) continue;
    byTenant.set(tenant, [...(byTenant.get(tenant) ?? []), { sequence, atMs: Number(atMs) }]);
  }
  for (const marks of byTenant.values()) marks.sort((a, b) => a.sequence - b.sequence);
  return byTenant;
}

/** A mark that is followed by an older one was dated by a clock that was ahead, and does not count as recent. */
export function oldestMarkSince(progress: Progress, tenant: string, sinceMs: number): Mark | null {
  const marks = readMarks(progress).get(tenant) ?? [];
  return marks[marks.findLastIndex(({ atMs }) => atMs < sinceMs) + 1] ?? null;
}

export class DailyMarks {
  readonly #desk: Desk;
  readonly #byTenant: Map<string, Mark[]>;

  constructor(desk: Desk) {
    this.#desk = desk;
    this.#byTenant = readMarks(desk.progress);
  }

  note({ tenant, sequence, events: [event] }: Entry): void {
    if (!event) return;
    const mark = { sequence, atMs: Math.round(event.at * 1000) };
    const marks = this.#byTenant.get(tenant) ?? [];
    const latest = marks.at(-1);
    if (latest && (sequence <= latest.sequence || Math.abs(mark.atMs - latest.atMs) < DAY_MS)) return;
    const { progress, logger, signal } = this.#desk;
    progress.advance(nameOf(tenant, mark), sequence);
    marks.push(mark);
    this.#byTenant.set(tenant, marks);
    for (const old of marks.splice(0, marks.length - MARKS_PER_TENANT_MAX)) {
      progress
        .forget(nameOf(tenant, old), signal)
        .catch((err) => signal.aborted || logger.warn({ err }, "could not remove an old mark of the audit"));
    }
  }
}
