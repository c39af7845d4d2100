import { mkdirSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import getPort from "get-port";
import { afterAll, beforeAll, describe, expect, test, vi } from "vitest";
import { outcomeOf } from "../support/mcp.ts";
import { launch } from "../support/process.ts";
import { connect, KINDS, textOf } from "./support/clients.ts";
import { type Gateway, SOON, startGateway } from "./support/gateway.ts";

const program = (name, ...args) => ({
  command: process.execPath,
  args: [
    fileURLToPath(new URL(`../../node_modules/@modelcontextprotocol/${name}/dist/index.js`, import.meta.url)),
    ...args,
  ],
});
const DOCUMENT = "demo://resource/static/document/architecture.md";
const served = [];
let gateway: Gateway;

async function serve(route, transport, mode, path) {
  const PORT = String(await getPort());
  const { command, args } = program("server-everything", mode);
  const server = launch(command, args, { PORT });
  served.push(server);
  await vi.waitUntil(() => server.output.stderr.includes(PORT), SOON);
  return [route, { transport, url: `http://127.0.0.1:${PORT}${path}` }];
}

beforeAll(async () => {
  gateway = await startGateway((folder) => {
    mkdirSync(join(folder, "files"));
    writeFileSync(join(folder, "files", "plan.txt"), "We will buy Globex.");
    return {
      stdio: { ...program("server-everything"), roots: true, env: { GIVEN: "yes" } },
      files: program("server-filesystem", join(folder, "files")),
    };
  });
  await gateway.admin.savePolicy({
    apps: { files: { routes: ["files"], classification: "confidential", source_tools: ["read_*"] } },
    exposure_rules: [{ tools: ["echo", "write_file"], param: "*", matches: ".", exposure: "public" }],
    rules: [
      { id: "never-publish", source: { min_classification: "confidential" }, destination: { exposure: ["public"] } },
    ],
  });
});
afterAll(() => Promise.all([gateway.remove(), ...served.map((server) => server.stop())]));

/** What an answer holds, less the receipt and the members that only the newer protocol has or lacks. */
function plain(answer) {
  const isDropped = (key) => ["_meta", "ttlMs", "cacheScope", "resultType", "execution"].includes(key);
  return answer.then(
    (result) => JSON.parse(JSON.stringify(result, (key, value) => (isDropped(key) ? undefined : value))),
    ({ code, message }) => ({ code, message: message.replace(/^(MCP error -?\d+: )+/, "") }),
  );
}

async function answersTo(requests) {
  const answers = {};
  for (const [name, request] of Object.entries(requests)) answers[name] = await plain(request());
  return answers;
}

describe("the everything server", () => {
  async function tour({ client, call, watch, heard, isModern }) {
    const progress = [];
    const slowly = (duration, options) => call("trigger-long-running-operation", { duration, steps: 2 }, options);
    // It adds the tools that depend on the client once it is initialised.
    await expect
      .poll(async () => (await client.listTools()).tools.map(({ name }) => name), SOON)
      .toContain("get-roots-list");
    const answers = await answersTo({
      server: async () => [client.getServerVersion(), client.getInstructions()],
      tools: () => client.listTools(),
      prompts: () => client.listPrompts(),
      resources: () => client.listResources(),
      templates: () => client.listResourceTemplates(),
      echo: () => call("echo", { message: "Grüße 👋" }),
      image: () => call("get-tiny-image"),
      links: () => call("get-resource-links", { count: 2 }),
      annotated: () => call("get-annotated-message", { messageType: "error", includeImage: true }),
      structured: () => call("get-structured-content", { location: "Chicago" }),
      badArguments: () => call("get-sum", { a: "one" }),
      unknownTool: () => call("no-such-tool"),
      read: () => client.readResource({ uri: DOCUMENT }),
      unknownResource: () => client.readResource({ uri: "demo://nothing" }),
      prompt: () => client.getPrompt({ name: "args-prompt", arguments: { city: "Oslo" } }),
      completion: () =>
        client.complete({
          ref: { type: "ref/prompt", name: "completable-prompt" },
          argument: { name: "name", value: "" },
          context: { arguments: { department: "Engineering" } },
        }),
      sampling: () => call("trigger-sampling-request", { prompt: "Hello" }),
      elicitation: () => call("trigger-elicitation-request"),
      roots: () => call("get-roots-list"),
      slow: () => slowly(0.1, { onprogress: (step) => progress.push(step) }),
    });
    expect(progress[0]).toMatchObject({ progress: 1, total: 2 });

    const cancelling = new AbortController();
    await expect(
      slowly(1, { signal: cancelling.signal, onprogress: () => cancelling.abort("Enough") }),
    ).rejects.toThrow("Enough");

    if (!isModern) await client.setLoggingLevel("debug");
    await watch(DOCUMENT);
    await call("toggle-subscriber-updates");
    await expect.poll(() => heard("resources/updated")[0]?.uri, SOON).toBe(DOCUMENT);
    await call("toggle-subscriber-updates");
    if (!isModern) await expect.poll(() => JSON.stringify(heard("message")), SOON).toContain("Subscribe Resource");
    return answers;
  }

  let direct: object | undefined;
  beforeAll(async () => {
    const routes = await Promise.all([
      serve("http", "http", "streamableHttp", "/mcp"),
      serve("sse", "sse", "sse", "/sse"),
    ]);
    for (const [route, upstream] of routes) await gateway.put(route, upstream);
  });
  async function directly() {
    direct ??= await tour(await connect("v1", program("server-everything")));
    return direct;
  }

  test("directly, it uses what the client answers", async () => {
    const { sampling, elicitation, roots, completion } = await directly();
    expect(textOf(sampling)).toContain("You said:");
    expect(textOf(elicitation)).toContain("Ada");
    expect(textOf(roots)).toContain("file:///project");
    expect(completion.completion.values).toContain("Alice");
  });

  test.each([
    ...KINDS.map((kind) => [kind, "stdio"]),
    ...["http", "sse"].flatMap((route) => [
      ["v1", route],
      ["pinned", route],
    ]),
  ])("the %s client gets the same from it over %s", async (kind, route) => {
    expect(await tour(await connect(kind, await gateway.endpoint(route)))).toStrictEqual(await directly());
  });

  test.each(["v1", "pinned"])("the %s client gets the same through headgate mcp", async (kind) => {
    expect(await tour(await connect(kind, (await gateway.endpoint("http")).bridge))).toStrictEqual(await directly());
  });

  test("a program gets its own variables and none of the server's, and hears of changed roots", async () => {
    const { call, client, user } = await connect("v1", await gateway.endpoint("stdio"));
    const names = Object.keys(JSON.parse(textOf(await call("get-env"))));
    expect(names.filter((name) => /GIVEN|HEADGATE/.test(name))).toStrictEqual(["GIVEN"]);
    await call("get-roots-list");
    user["roots/list"] = () => ({ roots: [{ uri: "file:///other" }] });
    await client.sendRootsListChanged();
    await expect.poll(async () => textOf(await call("get-roots-list")), SOON).toContain("file:///other");
  });
});

describe("the filesystem server", () => {
  const file = (name) => join(gateway.folder, "files", name);
  const browse = ({ client, call }) =>
    answersTo({
      tools: () => client.listTools(),
      allowed: () => call("list_allowed_directories"),
      written: () => call("write_file", { path: file("note.txt"), content: "A note" }),
      listed: () => call("list_directory", { path: file(".") }),
      read: () => call("read_text_file", { path: file("plan.txt") }),
      outside: () => call("read_text_file", { path: file("../upstreams.json") }),
    });
  let direct: object | undefined;

  test.each([
    ["v1", "HTTP"],
    ["auto", "HTTP"],
    ["legacy", "the bridge"],
  ])("the %s client works as it does directly, by %s, and what it read blocks a public send", async (kind, way) => {
    direct ??= await browse(await connect("v1", program("server-filesystem", file("."))));
    const files = await gateway.endpoint("files");
    const post = await gateway.endpoint("stdio", files.key);
    const poster = await connect(kind, post);
    expect(outcomeOf(await poster.call("echo", { message: "Hello" }))).toBe("ok");

    const reader = await connect(kind, way === "HTTP" ? files : files.bridge);
    const answers = await browse(reader);
    expect(answers).toStrictEqual(direct);
    expect(textOf(answers.read)).toBe("We will buy Globex.");

    expect(await poster.call("echo", { message: "We will buy Globex." })).toMatchObject({
      isError: true,
      _meta: { "headgate/denial": { code: "FLOW_DENIED", ruleId: "never-publish" } },
    });
    await reader.client.close();
    const { call } = await connect(kind === "v1" ? "pinned" : "v1", files);
    expect(outcomeOf(await call("write_file", { path: file("leak.txt"), content: "Globex" }))).toBe("FLOW_DENIED");
    expect(readdirSync(file("."))).toStrictEqual(["note.txt", "plan.txt"]);
  });
});
