/** The HTTP server on which the mock receivers are built. */

import { once } from "node:events";
import { createServer, type IncomingHttpHeaders } from "node:http";
import { createServer as createSecureServer } from "node:https";
import { buffer } from "node:stream/consumers";

export type ReceivedRequest = { method: string; url: URL; headers: IncomingHttpHeaders; body: Buffer };
/** A body that is not a string is sent as JSON. */
export type Reply = { status: number; body?: unknown; headers?: Record<string, string> };
type Rule = (request: ReceivedRequest) => Reply | "hang up" | undefined | Promise<Reply | "hang up" | undefined>;

/** An HTTP server on 127.0.0.1, or an HTTPS one if given a certificate. */
export async function startReceiver(answer: Rule, certificate?: { key: string; cert: string }) {
  const requests: ReceivedRequest[] = [];
  let interception: Rule | undefined;
  const server = certificate ? createSecureServer(certificate) : createServer();
  server.on("request", async (request, response) => {
    const body = await buffer(request).catch(() => null);
    if (!body) return;
    const received = { method: request.method, url: new URL(request.url, url), headers: request.headers, body };
    requests.push(received);
    const reply = (await interception?.(received)) ?? (await answer(received)) ?? { status: 404 };
    if (reply === "hang up") response.destroy();
    else response.writeHead(reply.status, reply.headers).end(textOf(reply.body));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const { port } = server.address();
  const url = `${certificate ? "https" : "http"}://127.0.0.1:${port}`;
  return {
    url,
    requests,
    /** The rule answers first, wherever it gives an answer. With no rule the receiver is itself again. */
    intercept(rule?: Rule) {
      interception = rule;
    },
    async stop() {
      const closed = new Promise((resolve) => server.close(resolve));
      server.closeAllConnections();
      await closed;
    },
    /** After `stop`, on the same port. */
    async start() {
      await once(server.listen(port, "127.0.0.1"), "listening");
    },
  };
}

const textOf = (body) => (typeof body === "string" ? body : JSON.stringify(body));

export function parsed(text: Buffer | string) {
  try {
    return JSON.parse(text.toString());
  } catch {
    return undefined;
  }
}
