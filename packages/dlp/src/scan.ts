import { TenantPatterns } from "./detect/tenant-patterns.ts";
import { VendorTokens } from "./detect/vendor-tokens.ts";
import { Findings } from "./findings.ts";
import { parseLiteral } from "./read/literal.ts";
import { Reader } from "./reader.ts";

/** `json` is the valid JSON text of a tool output, exactly as the agent sent it. Gives sorted, distinct tags. */
export async function scan(json: string, patterns: readonly { tag: string; pattern: string }[]): Promise<string[]> {
  const { value, end } = parseLiteral(json, 0);
  if (value === undefined) throw new Error(`The output is not JSON, or is nested too deeply, at character ${end}`);

  const findings = new Findings();
  const vendorTokens = new VendorTokens();
  new Reader(findings, vendorTokens, new TenantPatterns(patterns, findings)).read(value);
  if (!findings.has("secret") && (await vendorTokens.holdSecret())) findings.add("secret");
  return findings.tags();
}
