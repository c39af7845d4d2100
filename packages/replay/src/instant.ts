import { z } from "zod";

/** The year 5138. A later time is in milliseconds by mistake. */
const SECONDS_MAX = 1e11;
const error = "must be seconds since 1970, or like 2026-03-01T09:30:00Z, with its zone";

/** A time as users give it, read as milliseconds since 1970. */
export const instant = z.union(
  [
    z.iso.datetime({ offset: true, error }).transform((text) => Date.parse(text)),
    z
      .number()
      .min(0, error)
      .max(SECONDS_MAX, error)
      .transform((seconds) => Math.round(seconds * 1000)),
  ],
  { error },
);
