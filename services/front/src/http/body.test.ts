import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { request } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import Fastify from "fastify";
import { expect, onTestFinished, test, vi } from "vitest";
import { readBodiesAsJson } from "./body.ts";

test("a request whose client leaves while its key is checked still ends, and so gives its room back", async () => {
  const app = Fastify();
  onTestFinished(() => app.close());
  const ended: number[] = [];
  readBodiesAsJson(app);
  app.addHook("onRequest", async ({ raw }) => {
    sending.destroy();
    await new Promise((resolve) => raw.on("close", resolve));
  });
  app.addHook("onSend", async (_request, reply) => void ended.push(reply.statusCode));
  app.post("/", async () => "never");
  const sending = request(await app.listen({ host: "127.0.0.1", port: 0 }), { method: "POST" });
  sending.on("error", () => {}).end("{}");
  await expect.poll(() => ended, { timeout: 10_000 }).toStrictEqual([400]);
});

/** It fails at a word from the test, and so when it has no task. */
const WORKER = `
  new BroadcastChannel("bodies").onmessage = () => { throw new Error("between bodies"); };
  export default () => ({ body: "read" });`;

test("a thread that fails between large bodies is logged and replaced", async () => {
  vi.stubEnv("PISCINA_DISABLE_ATOMICS", "1");
  const folder = mkdtempSync(join(tmpdir(), "headgate-test-"));
  writeFileSync(join(folder, "worker.mjs"), WORKER);
  const [app, logger, channel] = [Fastify(), { error: vi.fn() }, new BroadcastChannel("bodies")];
  onTestFinished(async () => {
    channel.close();
    await app.close();
    rmSync(folder, { recursive: true });
  });
  readBodiesAsJson(app, join(folder, "worker.mjs"), logger);
  app.post("/", { config: { verbatim: "text" } }, async ({ body }) => body);
  const post = async () => (await app.inject({ method: "POST", url: "/", body: { text: "x".repeat(300_000) } })).body;
  await post();
  channel.postMessage("fail");
  await expect.poll(() => logger.error.mock.calls[0]?.[0].err.message, { timeout: 10_000 }).toBe("between bodies");
  expect(await post()).toBe("read");
});
