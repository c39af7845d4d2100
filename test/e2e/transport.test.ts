import { once } from "node:events";
import { gzipSync } from "node:zlib";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { AGENT, FLOW } from "../support/client.ts";
import { growthAt, scrape } from "../support/metrics.ts";
import { startServer } from "../support/server.ts";
import { policy, publish, readContract } from "../support/story.ts";
import { CAP, CHECK, HOOKS, MIB, OUTPUT, POLICY, refusal, SIGN_IN, TENANTS } from "./support/http.ts";
import { beginUpload } from "./support/uploads.ts";

// None of this reaches the log, so one mode is enough.
let server: Awaited<ReturnType<typeof startServer>>;
beforeAll(async () => {
  server = await startServer("embedded", { HEADGATE_IN_FLIGHT_MAX: "12" });
  await server.admin.register();
  await server.admin.savePolicy(policy);
  await server.runtime.check("s", readContract);
});
afterAll(() => server?.remove());

const leak = JSON.stringify({ agent_key: AGENT, session_id: "s", ...publish });
const post = (body, headers = {}) => server.runtime.send("POST", CHECK, body, headers);

describe("a body", () => {
  test.for(["application/x-www-form-urlencoded", "text/plain; charset=latin1", "multipart/form-data", "json", ""])(
    "is read as JSON under Content-Type '%s'",
    async (type) => expect((await post(leak, { "content-type": type })).json.action).toBe("block"),
  );

  test("may start with a byte-order mark", async () => {
    expect((await post(`\ufeff${leak}`)).json.action).toBe("block");
  });

  test.for([
    ["missing", undefined, "422 body: required"],
    ["a list", "[]", "422 body: Invalid input: expected object, received array"],
    ["empty", "{}", "422 body.agent_key: required; body.tool_name: required"],
    ["cut short", leak.slice(0, -1), "400 The body is not JSON: "],
    ["Latin-1", Buffer.from(leak.replace("notes", "café"), "latin1"), "400 The body is not UTF-8"],
    ["UTF-16", Buffer.from(`\ufeff${leak}`, "utf16le"), "400 The body is not UTF-8"],
    ["mistyped", leak.replace('"s"', "7"), "422 body.session_id: Invalid input: expected string, received number"],
    ["half a character", leak.replace('"s"', '"s\\ud800"'), "422 body.session_id: holds half of a surrogate pair"],
    [
      "of two minds",
      leak.replace("false", 'false,"priv\\u0061te":true'),
      "422 body.tool_params.private: is given twice",
    ],
    ["infinite", leak.replace('"notes"', "[1,-1e999]"), "422 body.tool_params.name.1: is too large"],
    ["bottomless", "[".repeat(MIB), "422 body: nests deeper than 128 levels"],
  ])("that is %s is refused with the cause", async ([, body, reason]) => {
    expect((await refusal(post(body))).slice(0, reason.length)).toBe(reason);
  });

  test("that is compressed is refused with the cause", async () => {
    expect(await refusal(post(gzipSync(leak), { "content-encoding": "gzip" }))).toMatch(/^415 Content-Encoding/);
  });

  test("cannot hide an address under __proto__", async () => {
    await server.runtime.output("tagged", "SSN: 219-44-7301");
    const tool_params = JSON.parse('{"__proto__": {"to": "eve@rival.example"}}');
    expect(await server.runtime.action("tagged", { tool_name: "mail_send", tool_params })).toBe("block");
  });

  test("may hold two million lists and objects, and no more", async () => {
    const send = (count) =>
      server.runtime.send("POST", OUTPUT, `{"tool_name":"x","tool_output":0,"more":[${Array(count - 2).fill("[]")}]}`);
    expect(await refusal(send(2_000_001))).toBe("422 body: holds more than 2000000 lists and objects");
    expect((await send(2_000_000)).status).toBe(200);
  });

  test("with half a million faults is refused for its size", async () => {
    const body = { agent_id: "a", role_permissions: { r: Array(500_000).fill(1) } };
    expect(await refusal(server.admin.send("POST", "/v1/agents/registry", body))).toMatch(
      /^400 role_permissions.r: more/,
    );
  });
});

describe("a path", () => {
  test("that is unknown gets 404 before its body is read", async () => {
    expect(await refusal(server.admin.as(undefined).send("POST", "/v1/nowhere", "{"))).toMatch(
      /^404 No route for POST/,
    );
  });

  test("with a broken escape gets 400", async () => {
    expect(await refusal(server.admin.send("GET", `${FLOW}/sessions/100%`))).toMatch(/^400 .*not a valid url/);
  });

  test("that takes the headers past 16 KiB gets 431", async () => {
    expect((await server.admin.send("GET", `${POLICY}?${"x".repeat(15 * 1024)}`)).status).toBe(200);
    expect((await server.admin.send("GET", `${POLICY}?${"x".repeat(16 * 1024)}`)).status).toBe(431);
  });

  test("may end in a slash", async () => {
    expect((await server.admin.ok("GET", `${POLICY}/`)).configured).toBe(true);
  });
});

describe("requests in flight", () => {
  const stall = (client, path = CHECK, count = 12) =>
    Array.from({ length: count }, () => beginUpload(client, path, 10));
  async function fillShare(client) {
    const stalled = stall(client);
    expect((await Promise.race(stalled.map(({ answered }) => answered))).statusCode).toBe(429);
    return stalled;
  }
  const check = (client) => client.send("POST", CHECK, leak);
  const expectStatus = (client, status) =>
    expect.poll(async () => (await check(client)).status, { timeout: 20_000 }).toBe(status);
  const newKey = async ({ admin }) => admin.as((await admin.issueKey("runtime")).key);

  test("of one key leave room for the tenant's other keys, and give theirs back when their clients leave", async () => {
    const tenant = await server.admin.newTenant();
    const other = await newKey(tenant);
    const stalled = await fillShare(tenant.runtime);
    expect((await check(tenant.runtime)).headers.get("retry-after")).toBe("1");
    expect((await check(other)).status).toBe(200);
    for (const { sending } of stalled) sending.destroy();
    await expectStatus(tenant.runtime, 200);
  });

  test("of many keys may fill half of the room for one tenant, and never keep out its admin", async () => {
    async function fillTenant() {
      const tenant = await server.admin.newTenant();
      for (const client of [tenant.runtime, await newKey(tenant), tenant.admin]) await fillShare(client);
      return tenant;
    }
    const { admin } = await fillTenant();
    await admin.savePolicy(policy);
    expect((await check(server.runtime)).status).toBe(200);
    await fillTenant();
    expect((await check(server.runtime)).status).toBe(503);
    await admin.savePolicy(policy);
  });

  test("that need no key and stall keep out nobody, not even others at the same address", async () => {
    const anyone = server.admin.as(undefined);
    await Promise.all(stall(anyone, `${CAP}/verify`, 30).map(({ write }) => write("{")));
    expect((await anyone.ok("POST", `${CAP}/verify`, { cap_token: "x", expected_tool: "t" })).valid).toBe(false);
    await expectStatus(server.runtime, 200);
  });

  test("are ended if their bodies stall or trickle, and not if they keep coming", async () => {
    const { runtime } = await server.admin.newTenant();
    const [silent, trickling, steady] = [1, 2, 3].map(() => beginUpload(runtime, CHECK));
    const stranger = beginUpload(runtime.as(undefined), `${CAP}/verify`, 10);
    const timer = setInterval(() => [trickling.write(" "), steady.write(" ".repeat(4096))], 200);
    const ended = await Promise.all([silent, trickling, stranger].map(({ answered }) => answered));
    clearInterval(timer);
    expect(ended.map(({ statusCode, headers }) => `${statusCode} ${headers.connection}`)).toStrictEqual(
      Array(3).fill("408 close"),
    );
    steady.sending.end(leak);
    expect((await steady.answered).statusCode).toBe(200);
  });

  test("take room by their bytes, declared or not, and a small body always fits", async () => {
    const { runtime } = await server.admin.newTenant();
    async function stallLarge() {
      const upload = beginUpload(runtime, OUTPUT, 32 * MIB);
      await upload.write(Buffer.alloc(32 * MIB - 1, " "));
      return upload;
    }
    let stalled = await Promise.all([stallLarge(), stallLarge()]);
    async function sendInChunks(bytes) {
      const { sending, answered } = beginUpload(runtime, CHECK);
      sending.end(leak.padEnd(bytes));
      return (await answered).statusCode;
    }
    // The last bytes of a stalled upload may still be on their way. It is then the one that is refused, and is sent again.
    async function sendBesideStalled() {
      stalled = await Promise.all(stalled.map((upload) => (upload.status === null ? upload : stallLarge())));
      return sendInChunks(MIB);
    }
    await expect.poll(sendBesideStalled, { timeout: 20_000 }).toBe(429);
    expect(await sendInChunks(16 * 1024)).toBe(200);
    stalled[0].sending.destroy();
    await expect.poll(() => sendInChunks(MIB), { timeout: 20_000 }).toBe(200);
  });

  test.for([
    ["declared", 40 * MIB],
    ["not declared", undefined],
  ])("get their 413 and can finish sending, with the length %s", async ([, length]) => {
    const { sending, answered } = beginUpload(server.runtime, CHECK, length);
    const [response] = await Promise.all([answered, once(sending.end(Buffer.alloc(40 * MIB, " ")), "finish")]);
    // A close would race with the sending, and only some clients would lose.
    expect([response.statusCode, response.headers.connection === "close"]).toStrictEqual([413, false]);
  });
});

describe("wrong keys", () => {
  test("are counted on every way in, and logged without the key", async () => {
    const growth = await growthAt(server.admin.url);
    const paths = {
      api: CHECK,
      operator: TENANTS,
      sign_in: SIGN_IN,
      gateway: "/gateway/r/mcp",
      hooks: `${HOOKS}/call`,
    };
    for (const path of Object.values(paths)) await server.admin.as("a-wrong-key").send("POST", path, {});
    await server.admin.as(undefined).send("POST", CHECK, {});
    expect(await growth()).toMatchObject(
      Object.fromEntries(Object.keys(paths).map((entry) => [`headgate_auth_failures_total{entry="${entry}"}`, 1])),
    );
    await expect.poll(() => server.process.output.stderr).toContain("authentication failed");
    expect(server.process.output.stderr).not.toContain("a-wrong-key");
  });

  test("wait for their answers, while a good key from the same address is served", async () => {
    const guesses = Array.from({ length: 100 }, (_, index) => server.admin.as(`guess-${index}`).send("GET", POLICY));
    let answered = 0;
    for (const guess of guesses) guess.then(() => answered++);
    // A guess is counted before its delay begins.
    const counted = async () => (await scrape(server.admin.url))['headgate_auth_failures_total{entry="api"}'];
    await expect.poll(counted, { interval: 10, timeout: 20_000 }).toBeGreaterThanOrEqual(100);
    expect((await server.admin.send("GET", POLICY)).status).toBe(200);
    expect(answered).toBeLessThan(100);
    expect(new Set((await Promise.all(guesses)).map(({ status }) => status))).toStrictEqual(new Set([401]));
  });
});
