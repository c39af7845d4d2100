// An MCP server on standard input and output. Its tools and its resource give the text of a file.
import { readFileSync } from "node:fs";
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import { z } from "zod";

const text = readFileSync(process.argv[2], "utf8");
const content = [{ type: "text", text }];

const server = new McpServer({ name: "notes", version: "1.0.0" });
server.registerTool("text", {}, () => ({ content }));
server.registerTool("record", { outputSchema: { text: z.string() } }, () => ({ content, structuredContent: { text } }));
server.registerTool("fail", {}, () => ({ content, isError: true }));
server.registerTool("huge", {}, () => ({ content: [{ type: "text", text: `${text}\n`.repeat(20_000) }] }));
server.registerResource("note", "notes://one", { description: text }, ({ href }) => ({
  contents: [{ uri: href, text }],
}));
await server.connect(new StdioServerTransport());
