/** Chooses the ticks and labels of the overview chart's two axes. */

import { DAY_MINUTES, localMinute, type Range } from "./ranges.ts";

const STEPS_MAX = 4;
const LABEL_PIXELS_MIN = 64;
const CLOCK = new Intl.DateTimeFormat(undefined, { timeStyle: "short", hourCycle: "h23" });
const DAY = new Intl.DateTimeFormat(undefined, { day: "numeric", month: "short" });
const WEEKDAY = new Intl.DateTimeFormat(undefined, { weekday: "short", day: "numeric", month: "short" });

/** Returns round, whole numbers from 0 up to at least `highest`. */
export function countTicks(highest: number): number[] {
  const least = Math.max(1, highest / STEPS_MAX);
  const power = 10 ** Math.floor(Math.log10(least));
  const step = power * ([1, 2, 5].find((each) => each * power >= least) ?? 10);
  return Array.from({ length: Math.max(1, Math.ceil(highest / step)) + 1 }, (_, index) => index * step);
}

/**
 * Noon of a day's bucket, in milliseconds. After a daylight saving change the bucket starts an hour off midnight, but
 * its noon is still in the right day.
 */
function noonOf(atSeconds: number): number {
  return (atSeconds + 12 * 3600) * 1000;
}

/** Chooses which buckets get a label, by index. `starts` are in seconds. */
export function timeTicks(range: Range, starts: readonly number[], bucketPixels: number, now: Date) {
  const hasRoom = (minutes: number) => (minutes / range.bucketMinutes) * bucketPixels >= LABEL_PIXELS_MIN;
  const every = range.labelMinutes.find(hasRoom) ?? Math.max(...range.labelMinutes);
  return starts.flatMap((at, index) => {
    const minute = localMinute(at, now);
    if (minute % every !== 0) return [];
    return { index, label: minute % DAY_MINUTES === 0 ? DAY.format(noonOf(at)) : CLOCK.format(at * 1000) };
  });
}

export function bucketLabel({ bucketMinutes }: Range, at: number): string {
  if (bucketMinutes === DAY_MINUTES) return WEEKDAY.format(noonOf(at));
  const start = `${WEEKDAY.format(at * 1000)}, ${CLOCK.format(at * 1000)}`;
  return bucketMinutes === 1 ? start : `${start} to ${CLOCK.format((at + bucketMinutes * 60) * 1000)}`;
}
