import { TenantPatterns } from "./detect/tenant-patterns.ts";
import { VendorTokens } from "./detect/vendor-tokens.ts";
import { Findings, type FoundValue } from "./findings.ts";
import { Reader } from "./reader.ts";

export type TagPattern = { readonly tag: string; readonly pattern: string };

/** `json` is the valid JSON text of a tool output, exactly as the agent sent it. Gives sorted, distinct tags. */
export async function scan(json: string, patterns: readonly TagPattern[]): Promise<string[]> {
  return [...(await find(json, patterns, new Findings("tags"))).keys()].sort();
}

/** Gives the values of all findings, by tag. */
export function findValues(json: string, patterns: readonly TagPattern[]) {
  return find(json, patterns, new Findings("values"));
}

async function find(
  json: string,
  patterns: readonly TagPattern[],
  findings: Findings,
): Promise<ReadonlyMap<string, readonly FoundValue[]>> {
  const vendorTokens = new VendorTokens(findings);
  new Reader(findings, vendorTokens, new TenantPatterns(patterns, findings)).read(json);
  await vendorTokens.search();
  return findings.close();
}
