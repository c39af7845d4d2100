import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { startRedis } from "@headgate/infra";
import { describeWithServers } from "@headgate/infra/testing";
import { silent } from "@headgate/log/testing";
import { Redis } from "ioredis";
import { expect, onTestFinished, test, vi } from "vitest";
import { openRedisStore } from "./redis-connection.ts";

async function ownRedis() {
  const dataDir = mkdtempSync(join(tmpdir(), "headgate-test-"));
  const server = await startRedis({ dataDir, say() {} });
  const operator = new Redis(server.url);
  onTestFinished(async () => {
    operator.disconnect();
    await server.stop();
    rmSync(dataDir, { recursive: true });
  });
  return {
    operator,
    open: (path = "") => openRedisStore({ url: server.url + path, keyPrefix: "", logger: silent }),
    demote: () => operator.replicaof("127.0.0.1", new URL(server.url).port),
  };
}

describeWithServers("a decider's connection to Redis", () => {
  test("is refused a database that is not there, and does not use another", async () => {
    await expect((await ownRedis()).open("/99")).rejects.toThrow("DB index is out of range");
  });

  test("is not made to a replica", async () => {
    const { open, demote } = await ownRedis();
    await demote();
    await expect(open()).rejects.toThrow("this Redis is a replica");
  });

  test("is made anew when its server is no longer the primary", async () => {
    const { operator, open, demote } = await ownRedis();
    const store = await open();
    onTestFinished(() => store.close());
    const clientIds = async () => (await operator.client("LIST")).match(/^id=\d+/gm);
    const [, before] = await clientIds();
    await demote();
    await expect(store.partition(0).reset("1")).rejects.toThrow("READONLY");
    await vi.waitUntil(async () => !(await clientIds()).includes(before), 10_000);
    await operator.replicaof("NO", "ONE");
    await vi.waitFor(() => store.partition(0).reset("1"), 10_000);
  });
});
