import { eventPosting } from "@headgate/event-store";
import { promptFingerprints } from "@headgate/policy";
import { fingerprintWith } from "@headgate/sealing";
import type { Front } from "../parts.ts";
import { OVERLOADED, outcomeOf, overloaded } from "../refusal.ts";
import type { Sender } from "../stream/stream.ts";
import { SPOOL_FULL } from "./calls.ts";

/** A prompt of this length or more is fingerprinted on a worker thread. */
const THREAD_PROMPT_CHARS = 32 * 1024;

export type PromptRequest = { readonly agent: string; readonly session: string; readonly prompt: string };

export type PromptRecorded = { readonly isComplete: boolean; readonly degraded: boolean };

/** The caller must have shown a key that may vouch. The text goes no further than this process. */
export async function recordPrompt(
  front: Front,
  sender: Sender,
  { agent, session, prompt }: PromptRequest,
): Promise<PromptRecorded> {
  const { stream, sealer, threads, metrics } = front;
  const { tenant } = sender;
  const task = { prompt, key: sealer.fingerprintKey(tenant, session) };
  const { fingerprints, isComplete } =
    prompt.length < THREAD_PROMPT_CHARS
      ? promptFingerprints(prompt, fingerprintWith(task.key))
      : await threads.run("readPrompt", task, { tenant, bytes: prompt.length });
  const body = { kind: "PromptGiven", agent, session, fingerprints } as const;
  const reply = await stream.submit(sender, body);
  if (reply.kind === "overloaded") throw overloaded(metrics, "decider_behind", 503, OVERLOADED);
  if (reply.kind !== "outage") {
    outcomeOf(reply, "PromptRecorded");
    return { isComplete, degraded: false };
  }
  const posting = eventPosting(stream.topics, { metadata: stream.originFor(sender, "spool"), body });
  if (!stream.spool.keep([posting])) throw overloaded(metrics, "spool_full", 503, SPOOL_FULL);
  metrics.degraded.inc();
  return { isComplete, degraded: true };
}
