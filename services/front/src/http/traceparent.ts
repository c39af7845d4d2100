/** Reads the `traceparent` of W3C Trace Context, which ties an event to the trace of the request that caused it. */

/** A comma is how Node joins a header that was sent twice. */
const TRACEPARENT = /^(?!ff)([0-9a-f]{2})-((?!0{32})[0-9a-f]{32}-(?!0{16})[0-9a-f]{16})-([0-9a-f]{2})(-[^,]*)?$/;
const SAMPLED = 1;

/** As W3C Trace Context reads it: an invalid one is ignored, and a later version gives what version 00 knows of. */
export function traceparentIn(value: unknown): string | null {
  const match = typeof value === "string" ? TRACEPARENT.exec(value) : null;
  if (!match) return null;
  const [whole, version, ids, flags, rest] = match;
  if (version === "00") return rest === undefined ? whole : null;
  return `00-${ids}-0${Number(`0x${flags}`) & SAMPLED}`;
}
