/** The HTTP server on HEADGATE_METRICS_PORT. */

import { once } from "node:events";
import { createServer, type IncomingMessage } from "node:http";
import { hasCode } from "@headgate/common/errors";
import type { Logger } from "pino";
import { prometheusContentType } from "prom-client";

export type Address = { readonly host: string; readonly port: number };
export type Listener = { readonly url: string; close(): Promise<void> };

type Reply = readonly [status: number, type: string, body: string];

const json = (status: number, body: object): Reply => [status, "application/json", JSON.stringify(body)];

/** Serves /metrics, /healthz and /readyz, for a process that may have no front to do so. */
export async function listenForScrapes(
  { host, port }: Address,
  scrape: () => Promise<string>,
  isReady: () => boolean,
  logger: Logger,
): Promise<Listener> {
  async function route({ method, url = "" }: IncomingMessage): Promise<Reply> {
    const path = method === "GET" || method === "HEAD" ? url.split("?")[0] : null;
    if (path === "/metrics") return [200, prometheusContentType, await scrape()];
    if (path === "/healthz") return json(200, { status: "ok" });
    if (path === "/readyz") {
      return isReady() ? json(200, { status: "ready" }) : json(503, { detail: "This process is starting or stopping" });
    }
    return json(404, { detail: "This port serves only GET /metrics, GET /healthz and GET /readyz" });
  }

  const server = createServer(async (request, response) => {
    const [status, type, body] = await route(request).catch((err) => {
      logger.error({ err }, "a scrape failed");
      return json(500, { detail: "An internal error occurred, and the server has logged it" });
    });
    response.writeHead(status, { "content-type": type }).end(body);
  });
  await once(server.listen(port, host), "listening").catch((error) => {
    throw hasCode(error, "EADDRINUSE")
      ? new Error(`port ${port} is in use: set HEADGATE_METRICS_PORT to another`)
      : error;
  });
  const bound = server.address();
  return {
    url: `http://${host.includes(":") ? `[${host}]` : host}:${typeof bound === "object" && bound ? bound.port : port}`,
    async close() {
      const closed = once(server.close(), "close");
      server.closeAllConnections();
      await closed;
    },
  };
}
