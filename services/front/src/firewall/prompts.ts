/** Records a user's prompt as fingerprints, so that a value in a later call can be traced to it. */
import { promptFingerprints } from "@headgate/policy";
import { fingerprintWith } from "@headgate/sealing";
import type { Front } from "../front.ts";
import { outcomeOf } from "../refusal.ts";
import type { Caller } from "./caller.ts";
import { recordDegraded, refuseIfOverloaded } from "./outage.ts";

/** A prompt of this length or more is fingerprinted on a worker thread. */
const THREAD_PROMPT_CHARS = 32 * 1024;

/**
 * Records a prompt. The route must require a key that may vouch. The text itself never leaves this process.
 * `isComplete` is false if the prompt is so long that only its start was fingerprinted.
 */
export async function recordPrompt(
  front: Front,
  { sender, agent, session }: Caller,
  prompt: string,
): Promise<{ readonly isComplete: boolean; readonly degraded: boolean }> {
  if (session === null) throw new Error("a prompt came with no session");
  const { stream, sealer, threads } = front;
  const { tenant } = sender;
  const key = sealer.fingerprintKey(tenant, session);
  const { fingerprints, isComplete } =
    prompt.length < THREAD_PROMPT_CHARS
      ? promptFingerprints(prompt, fingerprintWith(key))
      : await threads.run("readPrompt", { prompt, key }, { tenant, bytes: prompt.length });
  const body = { kind: "PromptGiven", agent, session, fingerprints } as const;
  const reply = await stream.submit(sender, body);
  refuseIfOverloaded(front, reply);
  const degraded = reply.kind === "outage";
  if (degraded) recordDegraded(front, sender, body);
  else outcomeOf(reply, "PromptRecorded");
  return { isComplete, degraded };
}
