import { randomUUID } from "node:crypto";
import { toNodeHandler } from "@modelcontextprotocol/node";
import {
  createMcpHandler,
  isLegacyRequest,
  ProtocolError,
  Server,
  WebStandardStreamableHTTPServerTransport,
} from "@modelcontextprotocol/server";
import { asking, embedded, form, image, inputSchemas, text, tools } from "./fixture-tools.ts";
import { listen } from "./listen.ts";

const messages = (...contents) => ({ messages: contents.map((content) => ({ role: "user", content })) });
const prompts = {
  test_simple_prompt: () => messages(text("A simple prompt")),
  test_prompt_with_arguments: (_context, { arg1, arg2 }) => messages(text(`arg1='${arg1}', arg2='${arg2}'`)),
  test_prompt_with_embedded_resource: (_context, { resourceUri }) => messages(embedded(resourceUri)),
  test_prompt_with_image: () => messages(image, text("Describe it")),
  test_input_required_result_prompt: (context) =>
    asking(context, { user_context: form({ context: { type: "string" } }) }, undefined, (all) => messages(text(all))),
};
const resources = {
  "test://static-text": { mimeType: "text/plain", text: "Static text" },
  "test://static-binary": { mimeType: "image/png", blob: image.data },
  "test://watched-resource": { mimeType: "text/plain", text: "Watched" },
};

function read(uri) {
  const id = /^test:\/\/template\/(\w+)\/data$/.exec(uri)?.[1];
  const content = id ? { mimeType: "application/json", text: JSON.stringify({ id }) } : resources[uri];
  if (!content) throw new ProtocolError(-32602, "Resource not found", { uri });
  return { contents: [{ uri, ...content }] };
}

export function fixtureServer(notify) {
  const changing = { listChanged: true };
  const capabilities = {
    tools: changing,
    prompts: changing,
    resources: { ...changing, subscribe: true },
    completions: {},
    logging: {},
  };
  const server = new Server({ name: "fixture", version: "1" }, { capabilities });
  const named = (name) => ({ name, description: name });
  const calling =
    (table) =>
    ({ params }, context) => {
      if (!table[params.name]) throw new ProtocolError(-32602, `Unknown name ${params.name}`);
      return table[params.name](context, params.arguments ?? {}, notify);
    };
  const handlers = {
    "tools/list": () => ({
      tools: Object.keys(tools).map((name) => ({
        ...named(name),
        inputSchema: inputSchemas[name] ?? { type: "object" },
      })),
    }),
    "tools/call": calling(tools),
    "prompts/list": () => ({ prompts: Object.keys(prompts).map(named) }),
    "prompts/get": calling(prompts),
    "resources/list": () => ({ resources: Object.keys(resources).map((uri) => ({ uri, ...named(uri) })) }),
    "resources/templates/list": () => ({
      resourceTemplates: [{ uriTemplate: "test://template/{id}/data", ...named("template") }],
    }),
    "resources/read": ({ params }) => read(params.uri),
    "resources/subscribe": () => ({}),
    "resources/unsubscribe": () => ({}),
    "completion/complete": () => ({ completion: { values: ["paris"] } }),
  };
  for (const [method, handler] of Object.entries(handlers)) server.setRequestHandler(method, handler);
  return server;
}

function mirrorsRegion(headers, params) {
  if (params?.name !== "test_custom_headers") return true;
  const [header, region] = [headers.get("mcp-param-region"), params.arguments?.region];
  if (region === undefined) return header === null;
  return header === region || header === `=?base64?${Buffer.from(region).toString("base64")}?=`;
}

/** The server that the conformance suite expects. `eras` is "both", "modern" or "legacy". */
export async function startFixture(eras = "both", port = 0) {
  const modern = createMcpHandler(() => fixtureServer(modern.notify), { legacy: "reject" });
  const sessions = new Map();
  const headers = [];

  async function legacy(request) {
    const id = request.headers.get("mcp-session-id");
    if (id) return sessions.get(id)?.handleRequest(request) ?? new Response(null, { status: 404 });
    const transport = new WebStandardStreamableHTTPServerTransport({
      sessionIdGenerator: randomUUID,
      onsessioninitialized: (opened) => void sessions.set(opened, transport),
      onsessionclosed: (closed) => void sessions.delete(closed),
    });
    const server = fixtureServer({
      toolsChanged: () => void server.sendToolListChanged(),
      promptsChanged: () => void server.sendPromptListChanged(),
      resourceUpdated: (uri) => void server.sendResourceUpdated({ uri }),
    });
    await server.connect(transport);
    return transport.handleRequest(request);
  }

  async function fetch(request) {
    headers.push(Object.fromEntries(request.headers));
    const origin = request.headers.get("origin");
    if (origin && new URL(origin).hostname !== "127.0.0.1") return new Response(null, { status: 403 });
    const body = await request
      .clone()
      .json()
      .catch(() => undefined);
    if (request.headers.has("mcp-method") && !mirrorsRegion(request.headers, body?.params)) {
      const error = { code: -32020, message: "Mcp-Param-Region does not match the body" };
      return Response.json({ jsonrpc: "2.0", id: body.id, error }, { status: 400 });
    }
    const isLegacy = eras === "legacy" || (eras === "both" && (await isLegacyRequest(request)));
    return isLegacy ? legacy(request) : modern.fetch(request);
  }
  return { ...(await listen(toNodeHandler({ fetch }), port)), sessions, headers, notify: modern.notify };
}
