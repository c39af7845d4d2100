import getPort from "get-port";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { outcomeOf } from "../support/mcp.ts";
import { connect } from "./support/clients.ts";
import { startFixture } from "./support/fixture.ts";
import { type Gateway, INITIALIZE, raw, SOON, startGateway } from "./support/gateway.ts";
import { jsonOf, rogue, running, startRogue } from "./support/rogue.ts";

const NOT_MCP = "sent something that is not valid MCP";
const TOO_LARGE = "sent a message of more than 33554432 bytes";
const CLOSED = "closed the connection";
/** Longer than a test may take, so a fault that is noticed only by its timeout fails the test. */
const timeout_seconds = 600;
let gateway: Gateway;
let http: Awaited<ReturnType<typeof startRogue>>;
let healthy: Awaited<ReturnType<typeof startFixture>>;

beforeAll(async () => {
  gateway = await startGateway(() => ({
    stdio: rogue("", { timeout_seconds }),
    "stdio-brief": rogue("", { timeout_seconds: 2 }),
    missing: { command: "./no-such-program", timeout_seconds },
    dies: rogue("die", { timeout_seconds }),
    hangs: rogue("hang", { timeout_seconds: 1 }),
    strict: rogue("strict"),
    mute: rogue("mute", { timeout_seconds: 4 }),
  }));
  [http, healthy] = await Promise.all([startRogue(), startFixture()]);
  await gateway.put("healthy", { url: healthy.url });
  await gateway.put("http", { url: http.url, timeout_seconds });
  await gateway.put("http-brief", { url: http.url, timeout_seconds: 1 });
});
afterAll(() => Promise.all([gateway.remove(), http.close(), healthy.close()]));

const open = async (route, kind = "legacy") => connect(kind, await gateway.endpoint(route));

async function expectFailure(calling, route, what) {
  const result = await calling;
  const message = `The upstream of route '${route}' ${what}`;
  expect(result).toMatchObject({ isError: true, _meta: { "headgate/denial": { code: "UPSTREAM_FAILED", message } } });
  expect(JSON.stringify(result)).not.toContain("secret");
}

describe("an upstream that fails in a call is named with its fault, and its next call works", () => {
  test.each([
    ["stdio", "die", "exited with code 3"],
    ["stdio", "junk-result", NOT_MCP],
    ["stdio", "junk-message", NOT_MCP],
    ["stdio", "junk-lines", NOT_MCP],
    ["stdio", "endless-line", TOO_LARGE],
    ["http", "die", CLOSED],
    ["http", "end-stream", CLOSED],
    ["http", "redirect", "answered with a redirect, which the gateway does not follow"],
    ["http", "refuse", "answered with HTTP status 401"],
    ["http", "fail", "answered with HTTP status 500"],
    ["http", "html", NOT_MCP],
    ["http", "junk-json", NOT_MCP],
    ["http", "junk-event", CLOSED],
    ["http", "junk-result", NOT_MCP],
    ["http", "wrong-id", CLOSED],
    ["http", "endless-json", TOO_LARGE],
    ["http", "endless-event", TOO_LARGE],
  ])("%s: %s", async (route, tool, what) => {
    const { call } = await open(route);
    await expectFailure(call(tool), route, what);
    expect(outcomeOf(await call(route === "http" ? "ok" : "pid"))).toBe("ok");
    expect(http.paths).not.toContain("/elsewhere");
  });
});

test("upstreams that hang or flood time out, while another route answers", async () => {
  const other = await open("healthy", "pinned");
  const routes = [
    ["stdio-brief", 2],
    ["http-brief", 1],
  ];
  const cases = routes.flatMap((route) => ["hang", "flood"].map((tool) => [...route, tool]));
  const clients = [];
  for (const [route] of cases) clients.push(await open(route));
  let failed = 0;
  const failing = cases.map(async ([route, seconds, tool], index) => {
    await expectFailure(clients[index].call(tool), route, `did not answer within ${seconds} s`);
    failed += 1;
  });
  expect(outcomeOf(await other.call("test_simple_text"))).toBe("ok");
  expect(failed).toBeLessThan(cases.length);
  await Promise.all(failing);
  expect(await jsonOf(clients[0].call("cancelled"))).toHaveLength(1);
  expect(outcomeOf(await other.call("test_simple_text"))).toBe("ok");
});

test("the limit on size is for a message, and not for a stream", async () => {
  expect(outcomeOf(await (await open("http")).call("long-stream"))).toBe("ok");
});

test("a log line that is too long is dropped", async () => {
  const { call, heard } = await open("stdio");
  await call("logs");
  expect(heard("message")).toStrictEqual([{ level: "info", data: "Short" }]);
});

describe("an upstream that fails at its start gives 502", () => {
  async function expectRefusal(route, what) {
    const response = await raw(await gateway.endpoint(route), INITIALIZE);
    const { error } = await response.json();
    expect([response.status, error.message]).toStrictEqual([502, `The upstream of route '${route}' ${what}`]);
  }

  test.each([
    ["missing", "could not be started (ENOENT)"],
    ["dies", "exited with code 2"],
    ["hangs", "did not answer within 1 s"],
  ])("a program: %s", expectRefusal);

  test.each([
    ["http", "hang", "did not answer within 1 s"],
    ["http", "html", NOT_MCP],
    ["http", "end-stream", CLOSED],
    ["http", "refuse", "answered with HTTP status 401"],
    ["sse", "refuse", "answered with HTTP status 401"],
    ["sse", "end-stream", CLOSED],
    ["sse", "redirect", "answered with a redirect, which the gateway does not follow"],
  ])("%s: %s", async (transport, fault, what) => {
    await gateway.put("start", { transport, url: `${http.url}/${fault}`, timeout_seconds: fault === "hang" ? 1 : 600 });
    await expectRefusal("start", what);
  });

  test("a closed port", async () => {
    await gateway.put("closed", { url: `http://127.0.0.1:${await getPort()}/mcp` });
    await expectRefusal("closed", "could not be reached (ECONNREFUSED)");
  });
});

test.each([
  ["a wrong key", "stdio", async () => ({ HEADGATE_KEY: "wrong" }), /key/i],
  ["an unknown route", "nowhere", async () => ({}), /Route 'nowhere' has no upstream/],
  ["a dead upstream", "dies", async () => ({}), /exited with code 2/],
  ["no server", "stdio", async () => ({ HEADGATE_URL: `http://127.0.0.1:${await getPort()}` }), /No Headgate answers/],
])("the bridge tells its client of %s", async (_what, route, changes, message) => {
  const { bridge } = await gateway.endpoint(route);
  await expect(connect("v1", { ...bridge, env: { ...bridge.env, ...(await changes()) } })).rejects.toThrow(message);
});

test.each(["strict", "mute"])("a newer client reaches an older program that is %s about the probe", async (route) => {
  expect(outcomeOf(await (await open(route, "pinned")).call("pid"))).toBe("ok");
});

test("a program that is killed between calls is started again", async () => {
  const { call } = await open("stdio", "pinned");
  const pid = await jsonOf(call("pid"));
  process.kill(pid, "SIGKILL");
  await expect
    .poll(() => gateway.server.process.output.stderr + gateway.server.process.output.stdout, SOON)
    .toContain("was ended by SIGKILL");
  const next = await jsonOf(call("pid"));
  expect(running([pid, next])).toStrictEqual([next]);
});

test.each(["legacy", "modern"])("calls and subscriptions outlive the restart of a %s HTTP server", async (era) => {
  const first = await startFixture(era);
  await gateway.put("restarts", { url: first.url });
  const { call, watch, heard } = await open("restarts");
  const uri = "test://watched-resource";
  await watch(uri);
  await first.close();
  expect(outcomeOf(await call("test_simple_text"))).toBe("UPSTREAM_FAILED");

  const second = await startFixture(era, first.port);
  onTestFinished(second.close);
  const results = await Promise.all([1, 2, 3].map(() => call("test_simple_text")));
  expect(results.map(outcomeOf)).toStrictEqual(["ok", "ok", "ok"]);
  await expect
    .poll(() => call("touch_resource", { uri }).then(() => heard("resources/updated")[0]), SOON)
    .toMatchObject({ uri });
});
