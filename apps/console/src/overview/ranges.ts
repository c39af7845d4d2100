/** The time ranges that the overview offers, and how each is divided into buckets. */

export type Range = {
  readonly id: string;
  readonly label: string;
  readonly title: string;
  readonly bucketMinutes: number;
  readonly buckets: number;
  /** The allowed distances between labels on the time axis, smallest first. */
  readonly labelMinutes: readonly number[];
};

export const DAY_MINUTES = 1440;

const DAY: Range = {
  id: "24h",
  label: "24 h",
  title: "last 24 hours",
  bucketMinutes: 60,
  buckets: 24,
  labelMinutes: [180, 360, 720],
};

export const RANGES: readonly Range[] = [
  { id: "1h", label: "1 h", title: "last hour", bucketMinutes: 1, buckets: 60, labelMinutes: [5, 10, 15, 30] },
  DAY,
  { id: "7d", label: "7 d", title: "last 7 days", bucketMinutes: 180, buckets: 56, labelMinutes: [1440, 2880] },
  {
    id: "30d",
    label: "30 d",
    title: "last 30 days",
    bucketMinutes: DAY_MINUTES,
    buckets: 30,
    labelMinutes: [2880, 4320, 7200, 10_080],
  },
];

export function rangeOf(id: string | null): Range {
  return RANGES.find((range) => range.id === id) ?? DAY;
}

/**
 * Minutes since 1970 in local time. It uses today's UTC offset throughout, so a daylight saving change moves no label.
 */
export function localMinute(atSeconds: number, now: Date): number {
  return Math.floor(atSeconds / 60) - now.getTimezoneOffset();
}

/** The start of a range, in seconds. Buckets begin on local hours and days, and the last one is still in progress. */
export function startOf({ bucketMinutes, buckets }: Range, now: Date): number {
  const current = Math.floor(localMinute(now.getTime() / 1000, now) / bucketMinutes);
  return ((current - buckets + 1) * bucketMinutes + now.getTimezoneOffset()) * 60;
}
