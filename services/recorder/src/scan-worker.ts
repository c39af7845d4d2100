/** The worker thread that scans one output at a time, for its DLP tags and its output findings. */
import { scan } from "@headgate/dlp/scan";
import type { OutputSelectors } from "@headgate/policy";
import type { OutputFindings, TagPattern } from "@headgate/schemas";
import { fingerprintWith } from "@headgate/sealing";
import { LRUCache } from "lru-cache";

/** What is needed to evaluate a policy's selectors. The keys are those of the session's and the stores' fingerprints. */
type ExtractionTask = {
  readonly selectorsJson: string;
  readonly argumentsJson: string;
  readonly termKey: string;
  readonly nameKey: string;
};

export type ScanTask = {
  readonly json: Uint8Array;
  readonly patterns: readonly TagPattern[];
  readonly extraction: ExtractionTask | null;
};

export type ScanResult = { readonly tags: string[]; readonly findings: OutputFindings | null };

/** An output that release 0.1.0 left unscanned calls each selector's digest `ask`. */
export function parseSelectors(json: string): OutputSelectors {
  return JSON.parse(json.replaceAll('{"ask":', '{"entryDigest":'));
}

/** Parsed selectors are cached, because each condition's compiled regex is kept by the object's identity. */
const selectorCache = new LRUCache<string, OutputSelectors>({ max: 256, memoMethod: parseSelectors });

export default async function scanInWorker({ json, patterns, extraction }: ScanTask): Promise<ScanResult> {
  const text = new TextDecoder().decode(json);
  const tags = await scan(text, patterns);
  if (!extraction) return { tags, findings: null };
  // Most policies have no selectors, and need not pay for loading the policy package on this thread.
  const { extractOutputFindings } = await import("./extraction/extract.ts");
  const fingerprints = { ofTerm: fingerprintWith(extraction.termKey), ofName: fingerprintWith(extraction.nameKey) };
  const args = JSON.parse(extraction.argumentsJson);
  return {
    tags,
    findings: extractOutputFindings(text, args, selectorCache.memo(extraction.selectorsJson), fingerprints),
  };
}
