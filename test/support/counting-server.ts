import { once } from "node:events";
import { createServer } from "node:http";
import { toNodeHandler } from "@modelcontextprotocol/node";
import { createMcpHandler, Server } from "@modelcontextprotocol/server";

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
