/** An ordinary MCP client, which knows nothing of Headgate but the gateway's address and a key. */
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";

async function callTool(route: string, name: string, args: Record<string, string>): Promise<void> {
  const url = new URL(`/gateway/${route}/mcp`, process.env.HEADGATE_URL);
  const headers = { Authorization: `Bearer ${process.env.HEADGATE_RUNTIME_KEY}` };
  const client = new Client({ name: "example", version: "1.0.0" });
  await client.connect(new StreamableHTTPClientTransport(url, { requestInit: { headers } }));

  const { content, isError } = await client.callTool({ name, arguments: args });
  const text = content.map((part) => (part.type === "text" ? part.text.trim() : "")).join(" ");
  console.log(`${route} ${name} ${isError ? "failed" : "ran"}: ${text}`);
  await client.close();
}

await callTool("website", "write_file", { path: "hours.txt", content: "We open at nine." });
await callTool("contracts", "read_text_file", { path: "globex.txt" });
await callTool("website", "write_file", { path: "news.txt", content: "Globex pays 40,000 a year." });
