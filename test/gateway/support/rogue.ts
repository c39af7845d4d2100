import { execFileSync } from "node:child_process";
import { json } from "node:stream/consumers";
import { fileURLToPath } from "node:url";
import { textOf } from "./clients.ts";
import { listen } from "./listen.ts";

export const rogue = (atStart = "", more = {}) => ({
  command: process.execPath,
  args: [fileURLToPath(new URL("rogue.mjs", import.meta.url)), atStart],
  ...more,
});

export const jsonOf = async (calling) => JSON.parse(textOf(await calling));

/** An orphan that nobody has reaped yet has ended all the same. */
export function running(pids) {
  const table = execFileSync("ps", ["-A", "-o", "pid=,stat="], { encoding: "utf8" });
  return pids.filter((pid) => new RegExp(`^ *${pid} +[^Z ]`, "m").test(table));
}

export function childrenOf(parent) {
  const table = execFileSync("ps", ["-A", "-o", "pid=,ppid="], { encoding: "utf8" });
  return running(Array.from(table.matchAll(new RegExp(`^ *(\\d+) +${parent}$`, "gm")), ([, pid]) => Number(pid)));
}

const JSON_TYPE = { "content-type": "application/json" };
const STREAM_TYPE = { "content-type": "text/event-stream" };
const event = (message) => `data: ${JSON.stringify({ jsonrpc: "2.0", ...message })}\n\n`;
const log = (data) => event({ method: "notifications/message", params: { level: "info", data } });
const pour = (response, text) => response.write(text, (error) => error || setImmediate(pour, response, text));

/** The same over HTTP. The last part of a path may name a tool, whose fault then meets every request. */
export async function startRogue() {
  const paths = [];
  const held = new Set();
  const done = { content: [{ type: "text", text: "Done" }] };
  const tools = {
    ok: (response, id) => response.writeHead(200, STREAM_TYPE).end(event({ id, result: done })),
    hang(response, id) {
      const release = () => tools.ok(response, id);
      held.add(release);
      response.on("close", () => held.delete(release));
    },
    die: (response) => response.destroy(),
    "end-stream": (response) => response.writeHead(200, STREAM_TYPE).end(": nothing\n\n"),
    redirect: (response) => response.writeHead(307, { location: "/elsewhere" }).end(),
    refuse: (response) => response.writeHead(401).end("secret"),
    fail: (response) => response.writeHead(500).end("secret"),
    html: (response) => response.writeHead(200, { "content-type": "text/html" }).end("secret"),
    "junk-json": (response) => response.writeHead(200, JSON_TYPE).end("{secret"),
    "junk-event": (response) => response.writeHead(200, STREAM_TYPE).end("data: {secret\n\n"),
    "junk-result": (response, id) =>
      response.writeHead(200, STREAM_TYPE).end(event({ id, result: { content: "secret" } })),
    "wrong-id": (response) => response.writeHead(200, JSON_TYPE).end('{"jsonrpc":"2.0","id":-1,"result":{}}'),
    "endless-json": (response) => pour(response.writeHead(200, JSON_TYPE), " ".repeat(1 << 20)),
    "endless-event": (response) => pour(response.writeHead(200, STREAM_TYPE), `data: ${"x".repeat(1 << 20)}\n`),
    flood: (response) => pour(response.writeHead(200, STREAM_TYPE), log("Again").repeat(1000)),
    "long-stream"(response, id) {
      response.writeHead(200, STREAM_TYPE).write(`: ${"x".repeat(1 << 20)}\n\n`.repeat(33));
      response.end(event({ id, result: done }));
    },
  };
  const server = await listen(async (request, response) => {
    paths.push(request.url);
    const { id, method, params } = await json(request).catch(() => ({}));
    const fault = tools[request.url.split("/").at(-1)] ?? (method === "tools/call" && tools[params.name]);
    if (fault) return fault(response, id);
    if (method !== "initialize") return response.writeHead(method && id === undefined ? 202 : 405).end();
    const result = {
      protocolVersion: "2025-11-25",
      capabilities: { tools: {} },
      serverInfo: { name: "rogue", version: "1" },
    };
    response.writeHead(200, JSON_TYPE).end(JSON.stringify({ jsonrpc: "2.0", id, result }));
  });
  return { ...server, paths, held };
}
