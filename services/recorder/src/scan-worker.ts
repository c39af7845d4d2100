import { scan } from "@headgate/dlp/scan";
import type { Questions } from "@headgate/policy";
import type { Gleaning, TagPattern } from "@headgate/schemas";
import { fingerprintWith } from "@headgate/sealing";
import { LRUCache } from "lru-cache";

/** What a policy asks of an output beyond its tags. The keys are those of the session's and the stores' fingerprints. */
type Inquiry = {
  readonly questionsJson: string;
  readonly argumentsJson: string;
  readonly termKey: string;
  readonly nameKey: string;
};

export type ScanTask = {
  readonly json: Uint8Array;
  readonly patterns: readonly TagPattern[];
  readonly inquiry: Inquiry | null;
};

export type Scan = { readonly tags: string[]; readonly gleaning: Gleaning | null };

/** The engine keeps each condition's compiled regex by the object's identity. */
const questions = new LRUCache<string, Questions>({ max: 256, memoMethod: (json) => JSON.parse(json) });

export default async function scanInWorker({ json, patterns, inquiry }: ScanTask): Promise<Scan> {
  const text = new TextDecoder().decode(json);
  const tags = await scan(text, patterns);
  if (!inquiry) return { tags, gleaning: null };
  // Most policies ask nothing, and need not pay for loading the engine on this thread.
  const { gleanOutput } = await import("./gleaning/glean.ts");
  const fingerprints = { ofTerm: fingerprintWith(inquiry.termKey), ofName: fingerprintWith(inquiry.nameKey) };
  const args = JSON.parse(inquiry.argumentsJson);
  return { tags, gleaning: gleanOutput(text, args, questions.memo(inquiry.questionsJson), fingerprints) };
}
