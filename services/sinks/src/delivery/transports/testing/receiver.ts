import { once } from "node:events";
import { createServer, type IncomingHttpHeaders } from "node:http";
import { createServer as createSecureServer } from "node:https";
import { buffer } from "node:stream/consumers";

export type Heard = { method: string; url: URL; headers: IncomingHttpHeaders; body: Buffer };
/** A body that is not a string is sent as JSON. */
export type Said = { status: number; body?: unknown; headers?: Record<string, string> };
type Rule = (request: Heard) => Said | "hang up" | undefined | Promise<Said | "hang up" | undefined>;

/** An HTTP server on 127.0.0.1, or an HTTPS one if given a certificate. */
export async function startReceiver(answer: Rule, certificate?: { key: string; cert: string }) {
  const requests: Heard[] = [];
  let interception: Rule | undefined;
  const server = certificate ? createSecureServer(certificate) : createServer();
  server.on("request", async (request, response) => {
    const body = await buffer(request).catch(() => null);
    if (!body) return;
    const heard = { method: request.method, url: new URL(request.url, url), headers: request.headers, body };
    requests.push(heard);
    const said = (await interception?.(heard)) ?? (await answer(heard)) ?? { status: 404 };
    if (said === "hang up") response.destroy();
    else response.writeHead(said.status, said.headers).end(textOf(said.body));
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
