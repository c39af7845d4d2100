import type { TagPattern } from "@headgate/schemas";
import { scan } from "./dlp/scan.ts";

export type ScanTask = { readonly json: Uint8Array; readonly patterns: readonly TagPattern[] };

export default function scanInWorker({ json, patterns }: ScanTask): Promise<string[]> {
  return scan(new TextDecoder().decode(json), patterns);
}
