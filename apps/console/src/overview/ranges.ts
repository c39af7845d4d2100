export type Range = {
  readonly id: string;
  readonly label: string;
  readonly title: string;
  readonly bucketMinutes: number;
  readonly buckets: number;
  /** How far apart the labels of the time axis may be, the closest first. */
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

/** Minutes since 1970 on the browser's clock face, at its offset of now. So a change to summer time moves no label. */
export function localMinute(atSeconds: number, now: Date): number {
  return Math.floor(atSeconds / 60) - now.getTimezoneOffset();
}

/** In seconds. Buckets begin on the browser's own hours and days, and the last is the one under way. */
export function startOf({ bucketMinutes, buckets }: Range, now: Date): number {
  const current = Math.floor(localMinute(now.getTime() / 1000, now) / bucketMinutes);
  return ((current - buckets + 1) * bucketMinutes + now.getTimezoneOffset()) * 60;
}
