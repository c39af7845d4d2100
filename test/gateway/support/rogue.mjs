/** An MCP server on standard streams, each of whose tools misbehaves as its name says. Its argument names a fault at start. */
import { spawn } from "node:child_process";
import { appendFileSync } from "node:fs";
import { createInterface } from "node:readline";

const [, , atStart] = process.argv;
const cancelled = [];

const line = (message) => `${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`;
const send = (message) => process.stdout.write(line(message));
const say = (id, value) => send({ id, result: { content: [{ type: "text", text: JSON.stringify(value) }] } });
const log = (data) => line({ method: "notifications/message", params: { level: "info", data } });
const pour = (text) => process.stdout.write(text, (error) => error || setImmediate(pour, text));
const STUBBORN = 'process.on("SIGTERM", () => {}); console.log("ready"); setTimeout(() => {}, 120000)';

const tools = {
  pid: (id) => say(id, process.pid),
  cancelled: (id) => say(id, cancelled),
  hang(_id, progressToken) {
    if (progressToken !== undefined) send({ method: "notifications/progress", params: { progressToken, progress: 0 } });
  },
  die: () => process.exit(3),
  slow: (id) => setTimeout(say, 400, id, "Done"),
  "junk-result": (id) => send({ id, result: { content: "secret" } }),
  "junk-message": (id) => send({ id, result: "secret" }),
  "junk-lines": () => pour("secret\n".repeat(1000)),
  "endless-line": () => pour("secret".repeat(200_000)),
  flood: () => pour(log("Again").repeat(1000)),
  logs(id) {
    process.stdout.write(log("x".repeat(70_000)) + log("Short"));
    say(id, "Done");
  },
  ask: (id) =>
    send({
      id: `ask-${id}`,
      method: "sampling/createMessage",
      params: { messages: [{ role: "user", content: { type: "text", text: "Well?" } }], maxTokens: 1 },
    }),
  /** From now on, it and a child of its own outlive their input and ignore SIGTERM. */
  entrench(id) {
    process.on("SIGTERM", () => {});
    setTimeout(() => {}, 120_000);
    const child = spawn(process.execPath, ["-e", STUBBORN], { stdio: ["ignore", "pipe", "inherit"] });
    child.stdout.once("data", () => say(id, [process.pid, child.pid]));
  },
};

process.stdout.on("error", () => {});
console.log("A banner, which is not MCP");
if (atStart === "die") process.exit(2);
if (atStart === "hang") {
  appendFileSync("hanging.pids", `${process.pid}\n`);
  setTimeout(() => {}, 120_000);
}
let isInitialised = false;
for await (const text of createInterface({ input: process.stdin })) {
  const { id, method, params } = JSON.parse(text);
  if (atStart === "hang") continue;
  if (method === "initialize") {
    isInitialised = true;
    const capabilities = { tools: {}, logging: {} };
    send({ id, result: { protocolVersion: "2025-11-25", capabilities, serverInfo: { name: "rogue", version: "1" } } });
  } else if (!isInitialised && atStart === "strict") process.exit(1);
  else if (method === "notifications/initialized" && atStart === "greet") process.stdout.write(log("Started"));
  else if (method === "tools/list" && atStart === "greet") {
    send({ id: "roots", method: "roots/list" });
    setTimeout(send, 100, { id, result: { tools: [] } });
  } else if (method === "tools/call") tools[params.name](id, params._meta?.progressToken);
  else if (method === "notifications/cancelled") cancelled.push(params.requestId);
  else if (method && id !== undefined && atStart !== "mute") send({ id, error: { code: -32601, message: "No" } });
}
