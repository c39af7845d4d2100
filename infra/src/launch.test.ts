import { existsSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { expect, test } from "vitest";
import { launch } from "./launch.ts";
import { nativeLauncher } from "./native.ts";
import { scratchFolder } from "./testing/scratch.ts";

const say = () => {};

function plan(dataDir, script) {
  const isReady = async () => existsSync(join(dataDir, "shell/ready"));
  return { name: "Shell", launcher: nativeLauncher(["sh", "-c", script]), isReady };
}

test("`exited` tells of a server that ends unasked", async () => {
  const dataDir = await scratchFolder();
  const server = await launch(plan(dataDir, "touch ready; sleep 1; touch done"), { dataDir, say });
  await server.exited;
  expect(existsSync(join(dataDir, "shell/done"))).toBe(true);
});

test("a server that ignores the request to stop is killed after the grace period", async () => {
  const dataDir = await scratchFolder();
  const stubborn = "trap 'echo asked' TERM; touch ready; while :; do sleep 1; done";
  const server = await launch(plan(dataDir, stubborn), { dataDir, say });
  await server.stop();
  expect(await readFile(join(dataDir, "shell/server.log"), "utf8")).toContain("asked");
});

test("a cancelled start has stopped its server by the time it rejects", async () => {
  const dataDir = await scratchFolder();
  const cancel = new AbortController();
  const slow = plan(dataDir, "trap 'sleep 0.2; touch stopped; exit' TERM; touch begun; while :; do sleep 1; done");
  const isReady = async () => {
    if (existsSync(join(dataDir, "shell/begun"))) cancel.abort(new Error("cancelled"));
    return false;
  };
  await expect(launch({ ...slow, isReady }, { dataDir, say, signal: cancel.signal })).rejects.toThrow("cancelled");
  expect(existsSync(join(dataDir, "shell/stopped"))).toBe(true);
});
