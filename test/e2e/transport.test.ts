import { once } from "node:events";
import { request } from "node:http";
import { gzipSync } from "node:zlib";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { AGENT, FLOW } from "../support/client.ts";
import { startServer } from "../support/server.ts";
import { policy, publish, readContract } from "../support/story.ts";
import { CHECK, MIB, OUTPUT, POLICY, refusal } from "./support/http.ts";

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
  /** A request whose body is still to come. With no length it is sent in chunks. */
  function begin(client, path, length?: number) {
    const headers = { "x-api-key": client.key, ...(length && { "content-length": length }) };
    const sending = request(client.url + path, { method: "POST", headers, agent: false });
    sending
      .setHeader("connection", "keep-alive")
      .on("error", () => {})
      .flushHeaders();
    return sending;
  }
  const statusOf = async (sending) => (await once(sending, "response"))[0].statusCode;
  const expectStatus = (client, status) =>
    expect.poll(async () => (await client.send("GET", POLICY)).status, { timeout: 20_000 }).toBe(status);

  test("may fill half of the room for one tenant, and give it back when their clients leave", async () => {
    const [first, second, third] = [await server.admin.newTenant(), await server.admin.newTenant(), server];
    const stall = ({ admin }) => Array.from({ length: 12 }, () => begin(admin, CHECK, 10));
    const stalled = stall(first);
    await expectStatus(first.admin, 429);
    expect((await first.admin.send("GET", POLICY)).headers.get("retry-after")).toBe("1");
    await expectStatus(second.admin, 200);
    stalled.push(...stall(second));
    await expectStatus(third.admin, 503);
    for (const sending of stalled) sending.destroy();
    await expectStatus(first.admin, 200);
  });

  test("take room by their bytes, declared or not", async () => {
    const { admin } = await server.admin.newTenant();
    const stalled = Array.from({ length: 4 }, () => begin(admin, OUTPUT, 32 * MIB));
    await expect.poll(async () => (await admin.send("POST", CHECK, "{}")).status, { timeout: 20_000 }).toBe(429);
    stalled.pop().destroy();
    stalled.push(begin(admin, OUTPUT, 31 * MIB));
    const sendInChunks = (bytes) => statusOf(begin(admin, CHECK).end(leak.padEnd(bytes)));
    await expect.poll(() => sendInChunks(2 * MIB), { timeout: 20_000 }).toBe(429);
    await expect.poll(() => sendInChunks(MIB / 2), { timeout: 20_000 }).toBe(200);
    for (const sending of stalled) sending.destroy();
  });

  test.for([
    ["declared", 40 * MIB],
    ["not declared", undefined],
  ])("get their 413 and can finish sending, with the length %s", async ([, length]) => {
    const sending = begin(server.runtime, CHECK, length).end(Buffer.alloc(40 * MIB, " "));
    const [[response]] = await Promise.all([once(sending, "response"), once(sending, "finish")]);
    // A close would race with the sending, and only some clients would lose.
    expect([response.statusCode, response.headers.connection === "close"]).toStrictEqual([413, false]);
    sending.destroy();
  });
});
