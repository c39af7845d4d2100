import * as v2 from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport as StdioV1 } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import {
  CreateMessageRequestSchema,
  ElicitRequestSchema,
  ListRootsRequestSchema,
} from "@modelcontextprotocol/sdk/types.js";
import { onTestFinished } from "vitest";

const MODES = { legacy: "legacy", auto: "auto", pinned: { pin: "2026-07-28" } };
export const KINDS = ["v1", ...Object.keys(MODES)];
const V1_SCHEMAS = {
  "sampling/createMessage": CreateMessageRequestSchema,
  "elicitation/create": ElicitRequestSchema,
  "roots/list": ListRootsRequestSchema,
};

/** A user who answers whatever is asked. A test may replace any of these on `user`. */
const USER = {
  "sampling/createMessage": ({ params }) => ({
    role: "assistant",
    model: "test",
    content: { type: "text", text: `You said: ${params.messages[0].content.text}` },
  }),
  "elicitation/create": () => ({ action: "accept", content: { name: "Ada" } }),
  "roots/list": () => ({ roots: [{ uri: "file:///project", name: "Project" }] }),
};

/** Either SDK's client, for one test. `target` is `{ url, key }` or `{ command, args, env }`. */
export async function connect(kind, target) {
  const isV1 = kind === "v1";
  const capabilities = { sampling: {}, elicitation: {}, roots: { listChanged: true } };
  const options = { capabilities, ...(!isV1 && { versionNegotiation: { mode: MODES[kind] } }) };
  const client = new (isV1 ? Client : v2.Client)({ name: "test", version: "1" }, options);
  const [user, heard] = [{ ...USER }, []];
  for (const method of Object.keys(user))
    client.setRequestHandler(isV1 ? V1_SCHEMAS[method] : method, (request) => user[method](request));
  client.fallbackNotificationHandler = async (notification) => void heard.push(notification);
  const [Http, Stdio] = isV1
    ? [StreamableHTTPClientTransport, StdioV1]
    : [v2.StreamableHTTPClientTransport, StdioClientTransport];
  const requestInit = { headers: { authorization: `Bearer ${target.key}` } };
  const transport = target.url
    ? new Http(new URL(target.url), { requestInit })
    : new Stdio({ stderr: "ignore", ...target });
  onTestFinished(async () => {
    await transport.terminateSession?.().catch(() => {});
    await client.close();
  });
  await client.connect(transport);
  const isModern = !isV1 && client.getProtocolEra() === "modern";
  return {
    client,
    transport,
    user,
    isModern,
    heard: (method) => heard.filter((each) => each.method === `notifications/${method}`).map(({ params }) => params),
    call(name, args = {}, callOptions = {}, _meta = undefined) {
      const params = { name, arguments: args, _meta };
      return isV1 ? client.callTool(params, undefined, callOptions) : client.callTool(params, callOptions);
    },
    watch: (uri) =>
      isModern
        ? client.listen({ toolsListChanged: true, resourceSubscriptions: [uri] })
        : client.subscribeResource({ uri }),
  };
}

export const textOf = ({ content }) => content.map(({ text }) => text).join("\n");
