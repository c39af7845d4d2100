/** Formats numbers and times for people. The locale is fixed, so that a report reads the same on every machine. */

// These are made on first use, because the first takes tens of milliseconds and every command loads this file.
let plain: Intl.NumberFormat | undefined;
let percent: Intl.NumberFormat | undefined;

/** Formats a number, such as "1,200". */
export function formatNumber(value: number): string {
  plain ??= new Intl.NumberFormat("en-US", { maximumFractionDigits: 3 });
  return plain.format(value);
}

/** Formats a count with its noun, such as "3 calls". */
export function formatCount(count: number, noun: string): string {
  return `${formatNumber(count)} ${noun}${count === 1 ? "" : "s"}`;
}

/** Formats a percentage. Rounding never turns a few into none, or most into all. */
export function formatShare(part: number, whole: number): string {
  const ratio = whole === 0 ? 0 : part / whole;
  if (ratio > 0 && ratio < 0.001) return "<0.1%";
  if (ratio < 1 && ratio > 0.999) return ">99.9%";
  percent ??= new Intl.NumberFormat("en-US", { style: "percent", maximumFractionDigits: 1 });
  return percent.format(ratio);
}

/** Formats seconds since 1970 in UTC, such as "2026-03-01 09:30:00". */
export function formatUtc(seconds: number): string {
  return new Date(seconds * 1000).toISOString().slice(0, 19).replace("T", " ");
}

/** Formats a duration to follow "every", such as "hour" or "5 minutes". */
export function formatDuration(seconds: number): string {
  const units = [
    ["week", 604_800],
    ["day", 86_400],
    ["hour", 3600],
    ["minute", 60],
  ] as const;
  const [unit, size] = units.find(([, each]) => seconds % each === 0) ?? ["second", 1];
  return seconds === size ? unit : formatCount(seconds / size, unit);
}
