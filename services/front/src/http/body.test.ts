import { request } from "node:http";
import Fastify from "fastify";
import { expect, onTestFinished, test } from "vitest";
import { readBodiesAsJson } from "./body.ts";
import { meterUploads } from "./uploads.ts";

test("a request whose client leaves while its key is checked still ends, and so gives its permit back", async () => {
  const app = Fastify();
  onTestFinished(() => app.close());
  const ended: number[] = [];
  meterUploads(app);
  readBodiesAsJson(app, {});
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
