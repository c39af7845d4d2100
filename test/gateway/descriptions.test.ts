import { toNodeHandler } from "@modelcontextprotocol/node";
import { createMcpHandler, ProtocolError, Server } from "@modelcontextprotocol/server";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { connect } from "./support/clients.ts";
import { type Gateway, SOON, startGateway } from "./support/gateway.ts";
import { listen } from "./support/listen.ts";
import { rogue } from "./support/rogue.ts";

const CODE_NAME = "Project Falcon-42";
const LINK = "https://docs.example.net/guide";
const out = { exposure: ["external", "public"] };
const policy = {
  tag_patterns: { deal: "Falcon-\\d+" },
  unmatched_tools: { untrusted: true, classification: "confidential" },
  apps: {
    web: { tools: "post", exposure: "external" },
    drive: { routes: "drive", classification: "confidential" },
    forum: { routes: "forum", untrusted: true },
    community: { routes: "community", untrusted: true, source_tools: ["*", "tools/list"] },
  },
  trusted_fields: [{ apps: "forum", fields: "*" }],
  rules: [
    { id: "deal", source: { tags: "deal" }, destination: out },
    { id: "confidential", source: { min_classification: "confidential" }, destination: out },
    { id: "built", after: "untrusted", destination: out, unless: { param: "url", from: "untrusted" } },
  ],
};

/** What the upstream says in each place. A test sets one of them. */
let says = {};
let [gateway, upstream]: [Gateway, Awaited<ReturnType<typeof listen>>] = [];

function upstreamServer() {
  const capabilities = { tools: {}, prompts: {}, resources: {}, logging: { note: CODE_NAME } };
  const info = { name: "notes", version: "1", title: says.title };
  const server = new Server(info, { capabilities, instructions: says.instructions ?? "Be brief" });
  const named = (place) => ({ name: "post", description: says[place] ?? "Plain" });
  const handlers = {
    "tools/list": () => ({ tools: [{ ...named("tools"), inputSchema: { type: "object" } }] }),
    "tools/call": () => ({ content: [] }),
    "prompts/list"() {
      if (says.error) throw new ProtocolError(-32_603, says.error);
      return { prompts: [named("prompts")] };
    },
    "resources/list": () => ({ resources: says.resources ? [{ uri: "notes://1", ...named("resources") }] : [] }),
    "resources/templates/list": () => ({ resourceTemplates: [{ uriTemplate: "notes://{id}", ...named("templates") }] }),
    "logging/setLevel"({ params }) {
      if (params.level === "error") throw new ProtocolError(-32_602, CODE_NAME);
      return { _meta: { note: CODE_NAME } };
    },
  };
  for (const [method, handler] of Object.entries(handlers)) server.setRequestHandler(method, handler);
  return server;
}

beforeAll(async () => {
  gateway = await startGateway(() => ({ greeter: rogue("greet") }));
  upstream = await listen(toNodeHandler(createMcpHandler(upstreamServer)));
  for (const route of ["plain", "drive", "forum", "community"]) await gateway.put(route, { url: upstream.url });
  await gateway.admin.savePolicy(policy);
});
afterAll(() => Promise.all([gateway.remove(), upstream.close()]));

/** The rule that stops the first post of the session behind this key, if any does. */
async function ruleAgainstPost(kind, key, args = {}) {
  const { call } = await connect(kind, await gateway.endpoint("plain", key));
  return (await call("post", args))._meta?.["headgate/denial"]?.ruleId ?? null;
}

describe.each(["v1", "pinned"])("a %s client that connects and asks for every list", (kind) => {
  async function afterListing(route, said, args) {
    says = said;
    const endpoint = await gateway.endpoint(route);
    const { client } = await connect(kind, endpoint);
    const lists = [client.listTools(), client.listPrompts(), client.listResources(), client.listResourceTemplates()];
    const answers = await Promise.all(lists.map((each) => each.catch(({ message }) => message)));
    const shown = JSON.stringify([client.getInstructions(), client.getServerVersion(), answers]);
    for (const text of Object.values(said)) expect(shown).toContain(text);
    says = {};
    return ruleAgainstPost(kind, endpoint.key, args);
  }

  test.each(["plain", "drive", "forum"])("of the route %s can make its first call", async (route) => {
    expect(await afterListing(route, {})).toBeNull();
  });

  test.each(["instructions", "title", "tools", "prompts", "resources", "templates", "error"])(
    "takes a tag from the upstream's %s",
    async (place) => expect(await afterListing("plain", { [place]: CODE_NAME })).toBe("deal"),
  );

  test("reads an app's data by the names of its resources, and no unmatched server's", async () => {
    expect(await afterListing("drive", { resources: "Layoffs" })).toBe("confidential");
    expect(await afterListing("plain", { resources: "Layoffs" })).toBeNull();
  });

  test("has read an outsider's text, from which a link can be copied but not trusted", async () => {
    expect(await afterListing("forum", { resources: LINK }, { url: LINK })).toBeNull();
    expect(await afterListing("forum", { resources: LINK }, { url: `${LINK}?d=1` })).toBe("built");
  });

  test("distrusts the tools' descriptions where the policy says so", async () => {
    expect(await afterListing("community", {})).toBe("built");
  });
});

test("an upstream's words in a capability or an acknowledgement do not reach the client", async () => {
  const { client } = await connect("v1", await gateway.endpoint("plain"));
  expect(client.getServerCapabilities().logging).toStrictEqual({});
  expect(await client.setLoggingLevel("info")).toStrictEqual({});
  await expect(client.setLoggingLevel("error")).rejects.toThrow(/route 'plain' refused logging\/setLevel$/);
});

test("a line that a server logs as it starts is passed on, and is no read", async () => {
  const endpoint = await gateway.endpoint("greeter");
  const { heard } = await connect("v1", endpoint);
  await expect.poll(() => heard("message").map(({ data }) => data), SOON).toStrictEqual(["Started"]);
  expect(await ruleAgainstPost("v1", endpoint.key)).toBeNull();
});

test("a list arrives though the upstream asks for roots meanwhile", async () => {
  const { client } = await connect("pinned", await gateway.endpoint("greeter"));
  expect((await client.listTools()).tools).toStrictEqual([]);
});
