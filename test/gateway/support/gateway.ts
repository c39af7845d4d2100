import { mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { AGENT } from "../../support/client.ts";
import { BIN } from "../../support/process.ts";
import { startServer } from "../../support/server.ts";

export const UPSTREAMS = "/v1/tenant/me/mcp-gateway/upstreams";
export const SOON = { timeout: 20_000, interval: 20 };

/** An embedded server. `serversIn` is given a scratch folder, and returns the operator's servers. */
export async function startGateway(serversIn = (_folder) => ({}), settings = {}) {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), "headgate-gateway-")));
  const file = join(folder, "upstreams.json");
  writeFileSync(file, JSON.stringify({ mcpServers: serversIn(folder) }));
  const server = await startServer("embedded", {
    HEADGATE_ALLOWED_HOSTS: "127.0.0.1",
    HEADGATE_UPSTREAMS_FILE: file,
    ...settings,
  });
  const { admin } = server;
  await admin.register();
  return {
    server,
    admin,
    folder,
    put: (route, upstream) => admin.ok("PUT", `${UPSTREAMS}/${route}`, upstream),
    /** The ways to a route. Without a key it issues one, and so starts a session that has read nothing. */
    async endpoint(route, given = undefined) {
      const key = given ?? (await admin.issueKey("runtime", { agent_id: AGENT })).key;
      const env = { HEADGATE_URL: admin.url, HEADGATE_KEY: key };
      const bridge = { command: process.execPath, args: [BIN, "mcp", route], env };
      return { url: `${admin.url}/gateway/${route}/mcp`, key, bridge };
    },
    async remove() {
      await server.remove();
      rmSync(folder, { recursive: true });
    },
  };
}

export type Gateway = Awaited<ReturnType<typeof startGateway>>;

export const INITIALIZE = {
  jsonrpc: "2.0",
  id: 0,
  method: "initialize",
  params: { protocolVersion: "2025-11-25", capabilities: {}, clientInfo: { name: "test", version: "1" } },
};

/** One HTTP request with no SDK behind it. With no message it is a GET. */
export function raw({ url, key }, message, headers = {}, signal = undefined) {
  return fetch(url, {
    method: message ? "POST" : "GET",
    headers: {
      authorization: `Bearer ${key}`,
      accept: "application/json, text/event-stream",
      "content-type": "application/json",
      ...headers,
    },
    body: JSON.stringify(message),
    signal,
  });
}

/** Gives the header that names the new session. */
export async function rawSession(endpoint) {
  const response = await raw(endpoint, INITIALIZE);
  await response.text();
  return { "mcp-session-id": response.headers.get("mcp-session-id") };
}
