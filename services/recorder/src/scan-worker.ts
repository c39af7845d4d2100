import { scan } from "@headgate/dlp/scan";
import type { Questions } from "@headgate/policy";
import type { OutputFindings, TagPattern } from "@headgate/schemas";
import { fingerprintWith } from "@headgate/sealing";
import { LRUCache } from "lru-cache";

/** What a policy asks of an output beyond its tags. The keys are those of the session's and the stores' fingerprints. */
type Inquiry = {
  readonly selectorsJson: string;
  readonly argumentsJson: string;
  readonly termKey: string;
  readonly nameKey: string;
};

export type ScanTask = {
  readonly json: Uint8Array;
  readonly patterns: readonly TagPattern[];
  readonly inquiry: Inquiry | null;
};

export type Scan = { readonly tags: string[]; readonly findings: OutputFindings | null };

/** An output that release 0.1.0 left unscanned calls each selector's digest `ask`. */
export function parseSelectors(json: string): Questions {
  return JSON.parse(json.replaceAll('{"ask":', '{"entryDigest":'));
}

/** The engine keeps each condition's compiled regex by the object's identity. */
const questions = new LRUCache<string, Questions>({ max: 256, memoMethod: parseSelectors });

export default async function scanInWorker({ json, patterns, inquiry }: ScanTask): Promise<Scan> {
  const text = new TextDecoder().decode(json);
  const tags = await scan(text, patterns);
  if (!inquiry) return { tags, findings: null };
  // Most policies ask nothing, and need not pay for loading the engine on this thread.
  const { gleanOutput } = await import("./gleaning/glean.ts");
  const fingerprints = { ofTerm: fingerprintWith(inquiry.termKey), ofName: fingerprintWith(inquiry.nameKey) };
  const args = JSON.parse(inquiry.argumentsJson);
  return { tags, findings: gleanOutput(text, args, questions.memo(inquiry.selectorsJson), fingerprints) };
}
