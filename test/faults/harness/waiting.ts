import { setTimeout as sleep } from "node:timers/promises";

const POLL_MS = 50;

/** Gives the first truthy value. An error counts as "not yet", since brokers come and go. */
export async function until<Value>(what: string, look: () => Value | Promise<Value>, forMs = 60_000): Promise<Value> {
  const deadlineMs = performance.now() + forMs;
  let cause: unknown;
  do {
    try {
      const value = await look();
      if (value) return value;
    } catch (error) {
      cause = error;
    }
    await sleep(POLL_MS);
  } while (performance.now() < deadlineMs);
  throw new Error(`waited ${forMs / 1000} s in vain until ${what}${cause ? ` (${cause})` : ""}`);
}
