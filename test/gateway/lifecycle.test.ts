import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from "vitest";
import { AGENT } from "../support/client.ts";
import { outcomeOf } from "../support/mcp.ts";
import { headgate } from "../support/process.ts";
import { tally } from "../support/tally.ts";
import { connect } from "./support/clients.ts";
import { startFixture } from "./support/fixture.ts";
import { type Gateway, INITIALIZE, raw, rawSession, SOON, startGateway, UPSTREAMS } from "./support/gateway.ts";
import { childrenOf, jsonOf, rogue, running, startRogue } from "./support/rogue.ts";

/** The least MCP server, and light enough to run 64 of. */
const SHELL = `read -r _; echo '${JSON.stringify({
  jsonrpc: "2.0",
  id: 0,
  result: { protocolVersion: "2025-11-25", capabilities: {}, serverInfo: { name: "shell", version: "1" } },
})}'; while read -r _; do :; done`;
const servers = () => ({
  stdio: rogue(),
  hangs: rogue("hang", { timeout_seconds: 600 }),
  shell: { command: "sh", args: ["-c", SHELL] },
});
const PING = { jsonrpc: "2.0", id: 1, method: "ping" };
const expectEnded = (pids) => expect.poll(() => running(pids), SOON).toStrictEqual([]);
let gateway: Gateway;
let fixture: Awaited<ReturnType<typeof startFixture>>;

beforeAll(async () => {
  gateway = await startGateway(servers, { HEADGATE_GATEWAY_ORIGINS: "https://app.example" });
  fixture = await startFixture();
  await gateway.put("fixture", { url: fixture.url });
});
afterAll(() => Promise.all([gateway.remove(), fixture.close()]));

const open = async (route, kind = "legacy") => connect(kind, await gateway.endpoint(route));

describe("nothing is left behind", () => {
  test("when a session ends", async () => {
    const before = childrenOf(gateway.server.process.child.pid);
    const endpoint = await gateway.endpoint("stdio");
    const { call, transport } = await connect("v1", endpoint);
    const [pids, id] = [await jsonOf(call("entrench")), transport.sessionId];
    const children = childrenOf(gateway.server.process.child.pid).filter((pid) => !before.includes(pid));
    expect(running(pids)).toHaveLength(2);
    await transport.terminateSession();
    await expectEnded([...pids, ...children]);
    expect((await raw(endpoint, PING, { "mcp-session-id": id })).status).toBe(404);
  });

  test("when a program dies before its child", async () => {
    const { call } = await open("stdio");
    const pids = await jsonOf(call("entrench"));
    expect(outcomeOf(await call("die"))).toBe("UPSTREAM_FAILED");
    await expectEnded(pids);
  });

  test.each(["its input ends", "it is signalled"])("when the bridge stops because %s", async (why) => {
    const bridge = headgate(["mcp", "stdio"], (await gateway.endpoint("stdio")).bridge.env);
    const call = { jsonrpc: "2.0", id: 1, method: "tools/call", params: { name: "pid" } };
    bridge.child.stdin.write(`${JSON.stringify(INITIALIZE)}\nnot JSON\n${JSON.stringify(call)}\n`);
    if (why === "its input ends") bridge.child.stdin.end();
    const [, pid] = await bridge.prints(/"text":"(\d+)"/);
    expect((await (why === "its input ends" ? bridge.exited : bridge.stop())).code).toBe(0);
    await expectEnded([pid]);
  });

  test("when a route is removed", async () => {
    await gateway.put("brief", { url: fixture.url });
    const { call } = await open("brief");
    expect(fixture.sessions.size).toBe(1);
    await gateway.admin.ok("DELETE", `${UPSTREAMS}/brief`);
    await expect(call("test_simple_text")).rejects.toThrow("Route 'brief' has no upstream");
    await expect.poll(() => fixture.sessions.size, SOON).toBe(0);
  });

  test("when the key of a client that only listens is revoked", async () => {
    const { key, key_id } = await gateway.admin.issueKey("runtime", { agent_id: AGENT });
    const { call } = await connect("v1", await gateway.endpoint("stdio", key));
    const pid = await jsonOf(call("pid"));
    await gateway.admin.ok("DELETE", `/v1/tenant/me/keys/${key_id}`);
    await expectEnded([pid]);
  });

  test.each(["SIGTERM", "SIGKILL"])("when the server gets %s with streams open", async (signal) => {
    const own = await startGateway(servers);
    onTestFinished(own.remove);
    await own.put("fixture", { url: fixture.url });
    const { call } = await connect("v1", await own.endpoint("stdio"));
    const pids = await jsonOf(call("entrench"));
    const stream = await (await connect("pinned", await own.endpoint("fixture"))).watch("test://watched-resource");
    const starting = raw(await own.endpoint("hangs"), INITIALIZE).catch(() => null);
    const file = join(own.folder, "hanging.pids");
    await expect.poll(() => existsSync(file) && readFileSync(file, "utf8"), SOON).toMatch(/\d\n/);
    pids.push(Number(readFileSync(file, "utf8")), ...childrenOf(own.server.process.child.pid));

    const { code } = await own.server.process.stop(signal);
    if (signal === "SIGTERM") {
      // Had the server waited out its grace, it would have cut these off with no answer.
      expect([code, await stream.closed, (await starting)?.status]).toStrictEqual([0, "graceful", 502]);
      expect(running(pids)).toStrictEqual([]);
    }
    await expectEnded(pids);
  });
});

describe("the upstream is told to stop", () => {
  test.each([
    ["v1", "HTTP"],
    ["pinned", "HTTP"],
    ["legacy", "the bridge"],
    ["pinned", "the bridge"],
  ])("when the %s client cancels a call, by %s", async (kind, way) => {
    const endpoint = await gateway.endpoint("stdio");
    // Node's fetch can lose its abort signal to the garbage collector.
    const collecting = ["--expose-gc", "--import", "data:text/javascript,setInterval(gc, 200).unref()"];
    const bridge = { ...endpoint.bridge, args: [...collecting, ...endpoint.bridge.args] };
    const { call } = await connect(kind, way === "HTTP" ? endpoint : bridge);
    const cancelling = new AbortController();
    const onprogress = vi.fn();
    const hanging = call("hang", {}, { signal: cancelling.signal, onprogress });
    await expect.poll(() => onprogress, SOON).toHaveBeenCalled();
    await call("slow");
    cancelling.abort("Enough");
    await expect(hanging).rejects.toThrow("Enough");
    await expect.poll(() => jsonOf(call("cancelled")), SOON).toHaveLength(1);
  });

  test("when an older client refuses what it asks", async () => {
    const { call, user } = await open("stdio");
    user["sampling/createMessage"] = () => Promise.reject(new Error("Not now"));
    expect(await call("ask")).toMatchObject({ isError: true });
    expect(await jsonOf(call("cancelled"))).toHaveLength(1);
  });
});

test("a cancelled call's stream is closed", async () => {
  const endpoint = await gateway.endpoint("stdio");
  const session = await rawSession(endpoint);
  const response = await raw(
    endpoint,
    { jsonrpc: "2.0", id: 7, method: "tools/call", params: { name: "flood" } },
    session,
  );
  await raw(endpoint, { jsonrpc: "2.0", method: "notifications/cancelled", params: { requestId: 7 } }, session);
  expect(await response.text()).not.toContain('"id":7');
  await fetch(endpoint.url, { method: "DELETE", headers: { authorization: `Bearer ${endpoint.key}`, ...session } });
});

test("a client whose stream broke can open another", async () => {
  const endpoint = await gateway.endpoint("fixture");
  const session = await rawSession(endpoint);
  const breaking = new AbortController();
  expect((await raw(endpoint, undefined, session, breaking.signal)).status).toBe(200);
  breaking.abort();
  // The keep-alive that would show the break comes later than this.
  await expect.poll(async () => (await raw(endpoint, undefined, session)).status, { timeout: 10_000 }).toBe(200);
});

test("a call in flight outlives a change of its route", async () => {
  const http = await startRogue();
  onTestFinished(http.close);
  await gateway.put("changing", { url: http.url });
  const { call } = await open("changing");
  const held = call("hang");
  await expect.poll(() => http.held.size, SOON).toBe(1);
  await gateway.put("changing", { url: fixture.url });
  expect(outcomeOf(await call("test_simple_text"))).toBe("ok");
  for (const release of http.held) release();
  expect(outcomeOf(await held)).toBe("ok");
});

test("a session id opens no other caller's connection", async () => {
  const { call, transport } = await open("stdio");
  const request = { jsonrpc: "2.0", id: 1, method: "tools/call", params: { name: "pid" } };
  const response = await raw(await gateway.endpoint("stdio"), request, { "mcp-session-id": transport.sessionId });
  const [, pid] = /"text":"(\d+)"/.exec(await response.text());
  expect(Number(pid)).not.toBe(await jsonOf(call("pid")));
});

test("only this machine's own origin and the listed ones may call", async () => {
  const endpoint = await gateway.endpoint("fixture");
  const statusFrom = async (origin) => (await raw(endpoint, PING, { origin })).status;
  const foreign = ["https://evil.example", "https://app.example.evil.example", "http://127.0.0.1:1", "null", ""];
  expect(await Promise.all([gateway.admin.url, "https://app.example"].map(statusFrom))).toStrictEqual([200, 200]);
  expect(await Promise.all(foreign.map(statusFrom))).toStrictEqual(foreign.map(() => 403));
  expect((await raw(endpoint, undefined, { origin: foreign[0] })).status).toBe(403);
});

describe("a route that is full harms no other", () => {
  const expectOtherAnswers = async () =>
    expect(outcomeOf(await (await open("fixture")).call("test_simple_text"))).toBe("ok");

  test("64 programs: a 65th client is refused until one of them is idle", async () => {
    const endpoint = await gateway.endpoint("shell");
    const streams = Array.from({ length: 64 }, () => new AbortController());
    onTestFinished(() => {
      for (const stream of streams) stream.abort();
    });
    const responses = await Promise.all(
      streams.map(async ({ signal }) => raw(endpoint, undefined, await rawSession(endpoint), signal)),
    );
    const refused = await raw(endpoint, INITIALIZE);
    expect([refused.status, (await refused.json()).error.message]).toStrictEqual([
      503,
      "Route 'shell' has too many clients. Try again.",
    ]);
    await expectOtherAnswers();
    expect(tally(responses.map(({ status }) => status))).toStrictEqual({ 200: 64 });
    streams[0].abort();
    await expect.poll(async () => (await raw(endpoint, INITIALIZE)).status, SOON).toBe(200);
  });

  test.each([
    ["1,024 calls", 1024, PING],
    ["32 MiB", 8, { ...PING, params: { padding: "x".repeat(4_000_000) } }],
  ])("%s in flight: the next call is refused", async (_limit, count, ping) => {
    const http = await startRogue();
    onTestFinished(http.close);
    // Each waits for the one upstream that never starts, and so none costs a decision.
    await gateway.put("stuck", { url: `${http.url}/hang`, timeout_seconds: 600 });
    const endpoint = await gateway.endpoint("stuck");
    const statuses = Array.from({ length: count + 1 }, async () => (await raw(endpoint, ping)).status);
    expect(await Promise.race(statuses)).toBe(429);
    await expectOtherAnswers();
    await http.close();
    expect(tally(await Promise.all(statuses))).toStrictEqual({ 429: 1, 502: count });
  });
});
