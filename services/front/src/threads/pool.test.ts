import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { ThreadPool } from "./pool.ts";

/** `wait` ends when the test sends its number, which every thread hears sooner or later. A thread fails at "fail". */
const WORKER = `
  const channel = new BroadcastChannel("threads");
  const waiting = new Map();
  channel.onmessage = ({ data }) => { if (data === "fail") throw new Error("between tasks"); waiting.get(data)?.(); };
  export const echo = (input) => input;
  export const wait = (number) => new Promise((resolve) => { waiting.set(number, resolve); channel.postMessage("waiting"); });
  export const fail = () => { throw new Error("in a task"); };`;

function openPool() {
  vi.stubEnv("PISCINA_DISABLE_ATOMICS", "1");
  const folder = mkdtempSync(join(tmpdir(), "headgate-test-"));
  writeFileSync(join(folder, "worker.mjs"), WORKER);
  const [logger, channel] = [{ error: vi.fn() }, new BroadcastChannel("threads")];
  const pool = new ThreadPool(join(folder, "worker.mjs"), logger);
  onTestFinished(async () => {
    channel.close();
    await pool.close();
    rmSync(folder, { recursive: true });
  });
  return { pool, logger, channel };
}

const large = (tenant) => ({ tenant, bytes: 4_000_000 });

test("a thread that fails between tasks is logged and replaced", async () => {
  const { pool, logger, channel } = openPool();
  await pool.run("echo", "first", large("acme"));
  channel.postMessage("fail");
  await expect.poll(() => logger.error.mock.calls[0]?.[0].err.message, { timeout: 10_000 }).toBe("between tasks");
  expect(await pool.run("echo", "second", large("acme"))).toBe("second");
});

test("a tenant's many large tasks hold up neither its small ones nor another tenant's", async () => {
  const { pool, channel } = openPool();
  let started = 0;
  channel.onmessage = () => started++;
  for (let count = 0; count < 10; count++) pool.run("wait", count, large("acme")).catch(() => {});
  expect(await pool.run("echo", "small", { tenant: "acme", bytes: 10_000 })).toBe("small");
  expect(await pool.run("echo", "other", large("rival"))).toBe("other");
  await expect.poll(() => started, { timeout: 10_000 }).toBe(1);
  channel.postMessage(0);
  await expect.poll(() => started, { timeout: 10_000 }).toBe(2);
});

test("a task that fails does not stop those behind it", async () => {
  const { pool } = openPool();
  const [failing, next] = [pool.run("fail", null, large("acme")), pool.run("echo", "next", large("acme"))];
  await expect(failing).rejects.toThrow("in a task");
  expect(await next).toBe("next");
});
