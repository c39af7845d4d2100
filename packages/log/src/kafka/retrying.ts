import { pause } from "../waiting.ts";

const PAUSE_MS_MIN = 25;
const PAUSE_MS_MAX = 400;

/** Long enough for a change of leader, and short enough that a caller soon hears of an outage. */
export const PATIENCE_MS = 2000;

export type Retry = {
  readonly forMs: number;
  readonly signal: AbortSignal;
  readonly again: (error: unknown) => boolean;
};

/** Starts no attempt after `forMs`, and throws the last attempt's error. */
export async function retrying<T>({ forMs, signal, again }: Retry, attempt: () => Promise<T>): Promise<T> {
  const deadlineMs = performance.now() + forMs;
  for (let pauseMs = PAUSE_MS_MIN; ; pauseMs = Math.min(2 * pauseMs, PAUSE_MS_MAX)) {
    signal.throwIfAborted();
    try {
      return await attempt();
    } catch (error) {
      if (signal.aborted || !again(error) || performance.now() + pauseMs > deadlineMs) throw error;
    }
    await pause(pauseMs, signal);
  }
}
