import { once } from "node:events";
import { createServer } from "node:http";
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { toNodeHandler } from "@modelcontextprotocol/node";
import { createMcpHandler, Server } from "@modelcontextprotocol/server";
import { onTestFinished } from "vitest";

/** The SDK's client, for one test. `mode` is "legacy", "auto" or `{ pin: "2026-07-28" }`. */
export async function connectMcp(
  url: string,
  secret: string,
  mode,
  headers = {},
  capabilities = {},
  onEnd = onTestFinished,
) {
  const client = new Client({ name: "test", version: "1" }, { capabilities, versionNegotiation: { mode } });
  const requestInit = { headers: { authorization: `Bearer ${secret}`, ...headers } };
  await client.connect(new StreamableHTTPClientTransport(new URL(url), { requestInit }));
  onEnd(() => client.close());
  return client;
}

/** "ok", "error" for the tool's own error, or the code of the gateway's refusal. */
export function outcomeOf({ isError, _meta }) {
  return _meta?.["headgate/denial"]?.code ?? (isError ? "error" : "ok");
}

/** An MCP server that has every tool, and keeps each call that reaches it. `answer` gives a call's result. */
export async function startCountingServer(answer = (_call) => ({ content: [{ type: "text", text: "Done" }] })) {
  const calls = [];
  const handler = createMcpHandler(() => {
    const server = new Server({ name: "counting", version: "1" }, { capabilities: { tools: {} } });
    server.setRequestHandler("tools/list", () => ({ tools: [] }));
    server.setRequestHandler("tools/call", ({ params }) => {
      calls.push(params);
      return answer(params);
    });
    return server;
  });
  const http = createServer(toNodeHandler(handler));
  await once(http.listen(0, "127.0.0.1"), "listening");
  return {
    url: `http://127.0.0.1:${http.address().port}/mcp`,
    calls,
    close() {
      http.close();
      http.closeAllConnections();
    },
  };
}
