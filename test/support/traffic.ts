import { type Client, newSession } from "./client.ts";
import { publish, readContract } from "./story.ts";

/**
 * Agents that each tell the same story over and over, changing front at every call: publish, read a contract, publish.
 * `stop` gives every answer with the action that it had to have.
 */
export function startTraffic(clients: readonly Client[], agents = 8) {
  const answers = [];
  let isStopped = false;
  let count = 0;
  async function work() {
    while (!isStopped) {
      const session = newSession();
      for (const [call, expected] of [
        [publish, "pass"],
        [readContract, "pass"],
        [publish, "block"],
      ]) {
        const id = `call-${++count}`;
        const { action, degraded } = await clients[count % clients.length].check(session, call, { tool_call_id: id });
        answers.push({ id, action, expected, degraded });
      }
    }
  }
  const working = Promise.all(Array.from({ length: agents }, work));
  return {
    /** Resolves once this many more calls have been answered. */
    async answered(more: number) {
      const goal = answers.length + more;
      while (answers.length < goal) await Promise.race([working, new Promise((resolve) => setTimeout(resolve, 5))]);
    },
    async stop() {
      isStopped = true;
      await working;
      return answers;
    },
  };
}

export const wrongOnes = (answers) =>
  answers.filter(({ action, expected, degraded }) => degraded || action !== expected);
