import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { onTestFinished } from "vitest";

export { startCountingServer } from "./counting-server.ts";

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
