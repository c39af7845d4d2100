/** Reads request headers. */

import type { IncomingHttpHeaders } from "node:http";
import { limits } from "../limits.ts";
import { unprocessable } from "../refusal.ts";

/** A header's value. An empty header counts as absent. */
export function headerOf(headers: IncomingHttpHeaders, name: string): string | undefined {
  return headers[name]?.toString() || undefined;
}

/** The value of a header that names something, such as an agent or a role. One that is too long is refused. */
export function nameIn(headers: IncomingHttpHeaders, header: string): string | null {
  const value = headerOf(headers, header) ?? null;
  if (value === null || value.length <= limits.nameCharsMax) return value;
  throw unprocessable({
    loc: ["header", header],
    msg: `longer than ${limits.nameCharsMax} characters`,
    type: "too_big",
  });
}
