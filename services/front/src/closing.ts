import type { FastifyInstance } from "fastify";

const POLL_MS = 50;

/**
 * Gives the function that answers the requests in hand, and closes. Fastify alone waits for every connection, though
 * a client that keeps one open after its answer, or never sends on it, may hold it for minutes.
 */
export function closerOf(app: FastifyInstance, graceMs: number): () => Promise<void> {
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
