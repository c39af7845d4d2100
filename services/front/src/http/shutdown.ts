import { setTimeout as sleep } from "node:timers/promises";
import type { FastifyInstance } from "fastify";

declare module "fastify" {
  interface FastifyInstance {
    isDraining?: true;
  }
}

const POLL_MS = 50;

/**
 * Goes on serving while load balancers learn that this front is leaving. Each answer ends its connection, so that a
 * client moves at a moment of our choosing, and no request is on its way when the connection closes.
 */
export async function drain(app: FastifyInstance, forMs: number): Promise<void> {
  app.isDraining = true;
  app.server.prependListener("request", (_request, response) => response.setHeader("connection", "close"));
  await sleep(forMs);
}

/**
 * Gives the function that answers the requests in hand, and closes. Fastify alone waits for every connection, though
 * a client that keeps one open after its answer, or never sends on it, may hold it for minutes.
 */
export function createCloser(app: FastifyInstance, graceMs: number): () => Promise<void> {
  let inHand = 0;
  const onEnd = (): void => {
    inHand -= 1;
  };
  app.server.on("request", (_request, response) => {
    inHand += 1;
    response.on("close", onEnd);
  });
  return async () => {
    const deadlineMs = performance.now() + graceMs;
    const timer = setInterval(() => {
      if (inHand === 0 || performance.now() > deadlineMs) app.server.closeAllConnections();
    }, POLL_MS);
    await app.close().finally(() => clearInterval(timer));
  };
}
