/** Shows times, and keeps relative times such as "5 minutes ago" up to date. */

import { useSyncExternalStore } from "react";

const TICK_MS = 1000;
const WHOLE = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "long" });
const DAY_AND_TIME = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });
const CLOCK = new Intl.DateTimeFormat(undefined, { timeStyle: "medium", hourCycle: "h23" });
const RELATIVE = new Intl.RelativeTimeFormat("en");
const UNITS = [
  ["day", 86_400],
  ["hour", 3600],
  ["minute", 60],
] as const;

const listeners = new Set<() => void>();
setInterval(() => {
  for (const listener of listeners) listener();
}, TICK_MS);

/** Subscribes to a tick each second. Use it with `useSyncExternalStore` where what is shown depends on the time. */
function onTick(listener: () => void): () => void {
  listeners.add(listener);
  return () => listeners.delete(listener);
}

function relative(atMs: number): string {
  const seconds = (atMs - Date.now()) / 1000;
  const [unit, length] = UNITS.find(([, length]) => Math.abs(seconds) >= length) ?? [];
  if (unit) return RELATIVE.format(Math.round(seconds / length), unit);
  return seconds > 5 ? "in under a minute" : "just now";
}

type TimeProps = {
  /** Seconds since 1970, or an ISO 8601 time. */
  readonly at: number | string;
  readonly as?: "relative" | "clock" | "date";
};

/** Shows a time in the browser's time zone. The tooltip has the full date and time. */
export function Time({ at, as = "relative" }: TimeProps) {
  const date = new Date(typeof at === "number" ? at * 1000 : at);
  return (
    <time dateTime={date.toISOString()} title={WHOLE.format(date)} style={{ whiteSpace: "nowrap" }}>
      {as === "relative" ? <Relative atMs={date.getTime()} /> : (as === "clock" ? CLOCK : DAY_AND_TIME).format(date)}
    </time>
  );
}

function Relative({ atMs }: { readonly atMs: number }) {
  return useSyncExternalStore(onTick, () => relative(atMs));
}
