import { once } from "node:events";
import { createServer } from "node:http";
import { toNodeHandler } from "@modelcontextprotocol/node";
import { createMcpHandler, Server } from "@modelcontextprotocol/server";
import { AGENT } from "../../support/client.ts";
import { connectMcp, outcomeOf } from "../../support/mcp.ts";
import { MANDATES, RUNS, UPSTREAMS } from "./http.ts";

export const said = (text) => ({ content: [{ type: "text", text }] });
export const returned = (data) => ({ ...said(JSON.stringify(data)), structuredContent: data });
export const denialIn = (result) => result._meta["headgate/denial"];

/** One port that holds an MCP server for each test, as the hosts that may be called are fixed at the start. */
export async function startUpstreamHost() {
  const handlers = [];
  const http = createServer((request, response) =>
    handlers[Number.parseInt(request.url.slice(1), 10)](request, response),
  );
  await once(http.listen(0, "127.0.0.1"), "listening");
  const host = `127.0.0.1:${http.address().port}`;
  return {
    host,
    /** `answers` is by tool, or else by method. Any other tool says "Done". */
    serve(answers = {}, tools = []) {
      const [calls, requests] = [[], []];
      const handler = createMcpHandler(
        () => {
          const server = new Server(
            { name: "tools", version: "1" },
            { capabilities: { tools: {}, resources: {}, prompts: {} } },
          );
          server.setRequestHandler("tools/list", () => ({ tools }));
          for (const method of ["tools/call", "resources/read", "prompts/get"]) {
            server.setRequestHandler(method, ({ params }, { mcpReq }) => {
              const name = method === "tools/call" ? params.name : method;
              calls.push([name, params.arguments]);
              return answers[name]?.(params.arguments, mcpReq) ?? said("Done");
            });
          }
          return server;
        },
        { legacy: "reject" },
      );
      handlers.push((request, response) => {
        requests.push({ url: request.url, headers: request.headers });
        return toNodeHandler(handler)(request, response);
      });
      return { url: `http://${host}/${handlers.length - 1}`, calls, requests };
    },
    close() {
      http.close();
      http.closeAllConnections();
    },
  };
}

/** A client of the SDK, with short ways to call. `call` is a call of the story. */
export async function agentAt({ url }, secret, { route = "tools", era = "auto", headers, capabilities, onEnd } = {}) {
  const client = await connectMcp(`${url}/gateway/${route}/mcp`, secret, era, headers, capabilities, onEnd);
  const use = (name, args = {}) => client.callTool({ name, arguments: args });
  return {
    client,
    use,
    data: async (name, args?) => (await use(name, args)).structuredContent,
    outcome: async (call, args?) => outcomeOf(await use(call.tool_name ?? call, call.tool_params ?? args)),
  };
}

export async function issueMandate(issuer, terms = {}) {
  const body = { agentId: AGENT, purposeId: "test", permissions: ["*"], ...terms };
  return (await issuer.ok("POST", MANDATES, body)).mandate;
}

/** The run that a POST to this path starts. `own` is a client that holds only its capability. */
export async function startRun(starter, path, body?) {
  const { status, text, json } = await starter.send("POST", path, body);
  if (status !== (path.endsWith("/retry") ? 202 : 200)) throw new Error(`${path} answered ${status}: ${text}`);
  const [own, at] = [starter.as(json.capability), `${RUNS}/${json.run.runId}`];
  return {
    ...json.run,
    own,
    at,
    connect: (options?) => agentAt(own, own.key, options),
    delegate: (asked?) => startRun(own, `${at}/delegate`, asked),
  };
}

/** A tenant with an upstream behind the route `tools`. */
export async function withUpstream(tenant, upstream) {
  const { admin, runtime } = tenant;
  await admin.ok("PUT", `${UPSTREAMS}/tools`, { url: upstream.url });
  return {
    ...tenant,
    upstream,
    byKey: (options?) => agentAt(runtime, runtime.key, { headers: { "x-agent-key": AGENT }, ...options }),
    newRun: async (terms?, asked?) =>
      startRun(admin, `${MANDATES}/${(await issueMandate(admin, terms)).mandateId}/runs`, asked),
    evidence: async ({ at }, query = "") => (await admin.ok("GET", `${at}/evidence${query}`)).evidence,
  };
}

/** The gateway's answer to a bare request, for credentials with which no client can connect. */
export async function knock({ url }, headers, route = "tools", method = "tools/call") {
  const response = await fetch(`${url}/gateway/${route}/mcp`, {
    method: "POST",
    headers: { "content-type": "application/json", accept: "application/json, text/event-stream", ...headers },
    body: JSON.stringify({ jsonrpc: "2.0", id: 1, method, params: { name: "notes_read" } }),
  });
  return { status: response.status, headers: response.headers, text: await response.text() };
}

export const bearer = (secret) => ({ authorization: `Bearer ${secret}` });
