/** Stops the server without failing a request: first it drains, and then it closes. */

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
 * Gives the function that waits for the requests in progress and then closes the server. Fastify alone would wait for
 * every connection, and a client may keep an idle one open for minutes.
 */
export function createCloser(app: FastifyInstance, graceMs: number): () => Promise<void> {
  let inProgress = 0;
  const onEnd = (): void => {
    inProgress -= 1;
  };
  app.server.on("request", (_request, response) => {
    inProgress += 1;
    response.on("close", onEnd);
  });
  return async () => {
    const deadlineMs = performance.now() + graceMs;
    const timer = setInterval(() => {
      if (inProgress === 0 || performance.now() > deadlineMs) app.server.closeAllConnections();
    }, POLL_MS);
    await app.close().finally(() => clearInterval(timer));
  };
}
