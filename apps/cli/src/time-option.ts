/** Parses the `--since` and `--until` options. */

import { InvalidArgumentError } from "@commander-js/extra-typings";
import { instant } from "@headgate/replay";

const UNITS_MS: Readonly<Record<string, number>> = { s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000, w: 604_800_000 };
const DATE_AND_TIME = /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d)(:\d\d(?:\.\d+)?)?(Z|[+-]\d\d:\d\d)?)?$/i;

export const TIME_HELP = "so long ago, as 90m, 24h or 7d; a date or time, in UTC unless it has a zone";

/** Parses a time or an age, and returns milliseconds since 1970. */
export function parseTime(text: string): number {
  const [, amount, unit = ""] = /^(\d+(?:\.\d+)?) ?([smhdw])$/.exec(text.trim()) ?? [];
  const agoMs = Number(amount) * (UNITS_MS[unit] ?? Number.NaN);
  if (!Number.isNaN(agoMs)) return Math.max(0, Math.round(Date.now() - agoMs));

  const [, date, time = "00:00", seconds = ":00", zone = "Z"] = DATE_AND_TIME.exec(text.trim()) ?? [];
  // A number with fewer digits is probably a year, or an age whose unit was left out.
  const given = /^\d{9,}(\.\d+)?$/.test(text) ? Number(text) : `${date}T${time}${seconds}${zone.toUpperCase()}`;
  const { data: atMs } = instant.safeParse(given);
  if (atMs !== undefined) return Math.max(0, atMs);
  throw new InvalidArgumentError("A time is like 24h, 7d, 2026-03-01 or 2026-03-01T09:30:00Z, or seconds since 1970.");
}

export function checkWindow({ since, until }: { readonly since?: number; readonly until?: number }): void {
  if (since !== undefined && until !== undefined && since >= until)
    throw new Error("--until must be later than --since");
}
