/** Downloads audit events as CSV or JSON Lines. */

import { JSON_LINES, saveDownload } from "../download.ts";
import { AUDIT, pathWith, type Query } from "./filters.ts";

const CONTENT_TYPES = { csv: "text/csv", jsonl: JSON_LINES };

export function exportEvents(query: Query, format: keyof typeof CONTENT_TYPES, out?: string): Promise<void> {
  const path = pathWith(`${AUDIT}/export`, { ...query, format });
  return saveDownload({ path, contentType: CONTENT_TYPES[format], what: "the events" }, out);
}
