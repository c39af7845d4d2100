/** The `since` and `until` fields, which select a window of time in the audit, replay and sink routes. */
import { instant } from "@headgate/replay";
import { z } from "zod";

const time = instant.meta({ description: "A time, as seconds since 1970 or in ISO 8601 with a time zone." });
/**
 * A time in a query string. It avoids `z.preprocess`, which would give the OpenAPI document a union with no members.
 */
const queryTime = z
  .unknown()
  .transform((text) => (/^\d+(\.\d+)?$/.test(String(text)) ? Number(text) : text))
  .pipe(instant)
  .meta({ description: time.description, anyOf: z.toJSONSchema(instant, { io: "input" }).anyOf });

type Window = { readonly since?: number | null; readonly until?: number | null };

export const windowInBody = { since: time.nullish(), until: time.nullish() };
export const windowInQuery = { since: queryTime.optional(), until: queryTime.optional() };

/** Whether `since` is before `until`. Use it as `.refine(isInOrder, OUT_OF_ORDER)`. */
export function isInOrder({ since, until }: Window): boolean {
  return (since ?? Number.NEGATIVE_INFINITY) < (until ?? Number.POSITIVE_INFINITY);
}
export const OUT_OF_ORDER = { path: ["until"], error: "must be later than since" };
