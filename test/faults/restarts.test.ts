import { execFileSync } from "node:child_process";
import { renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { eventually } from "@headgate/log/testing";
import { createKeyringFile } from "@headgate/sealing";
import { expect, onTestFinished, test } from "vitest";
import { AGENT, Client, FLOW, newSession } from "../support/client.ts";
import { headgate } from "../support/process.ts";
import { describeModes, startServer } from "../support/server.ts";
import { mailOut, policy, publish, readContract, textWithSsn } from "../support/story.ts";

/** No broker and no Redis is given, so `--kafka` starts its own, as `npm run start:kafka` does. */
const ON_ITS_OWN = { HEADGATE_KAFKA_BROKERS: undefined, HEADGATE_REDIS_URL: undefined };

function descendants(pid: number): number[] {
  const rows = execFileSync("ps", ["-A", "-o", "pid=,ppid=,stat="], { encoding: "utf8" }).trim().split("\n");
  const alive = rows.map((row) => row.trim().split(/\s+/)).filter(([, , state]) => !state.startsWith("Z"));
  const below = (parent) => alive.filter((row) => row[1] === parent).flatMap(([child]) => [child, ...below(child)]);
  return (pid === 0 ? alive.map(([each]) => each) : below(String(pid))).map(Number);
}

describeModes("a whole server", (mode) => {
  test("keeps all that it answered through a stop and a kill -9, and leaves no process behind", async () => {
    const server = await startServer(mode, ON_ITS_OWN);
    onTestFinished(server.remove);
    await server.admin.register();
    await server.admin.savePolicy(policy);
    const revoked = await server.admin.issueKey("runtime");
    await server.admin.ok("DELETE", `/v1/tenant/me/keys/${revoked.key_id}`);
    const [readers, holders] = [[], []];

    for (const signal of ["SIGTERM", "SIGKILL", "SIGINT"] as const) {
      holders.push(newSession());
      await server.runtime.output(holders.at(-1), textWithSsn);
      const started = descendants(server.process.child.pid);
      expect(started.length > 0).toBe(mode === "kafka");
      const { runtime, process: stopping } = server;
      // The signal comes in the middle of these, and whichever of them are answered must be remembered.
      const reading = Array.from({ length: 200 }, newSession).map(async (session) => {
        await runtime.check(session, readContract);
        readers.push(session);
      });
      const read = Promise.allSettled(reading);
      await Promise.race(reading);

      await server.restart(signal);

      await read;
      expect((await stopping.exited).code).toBe(signal === "SIGKILL" ? null : 0);
      await eventually(() => descendants(0).filter((pid) => started.includes(pid))).toStrictEqual([]);
      const actions = await Promise.all([
        ...readers.map((session) => server.runtime.action(session, publish)),
        ...holders.map((session) => server.runtime.action(session, mailOut)),
      ]);
      expect(new Set(actions)).toStrictEqual(new Set(["block"]));
      expect(await server.runtime.action(newSession(), publish)).toBe("pass");
      expect((await server.admin.as(revoked.key).send("GET", `${FLOW}/policy`)).status).toBe(401);
    }
  }, 240_000);
});

const NO_KEYS = { HEADGATE_ADMIN_KEY: undefined, HEADGATE_RUNTIME_KEY: undefined };

test("keys that were not given are shown once, and work after a restart", async () => {
  const server = await startServer("embedded", NO_KEYS);
  onTestFinished(server.remove);
  const [, adminKey, runtimeKey] = await server.process.prints(/Admin key: +(\S+)\s+Runtime key: +(\S+)/);
  await server.restart();
  expect(server.process.output.stdout).not.toContain(adminKey);
  await server.admin.as(adminKey).register();
  expect(await server.admin.as(runtimeKey).action(newSession(), publish)).toBe("pass");
});

test("a new key in the environment replaces the old one", async () => {
  const server = await startServer("embedded");
  onTestFinished(server.remove);
  const oldKey = server.admin.key;
  await server.restart("SIGTERM", { HEADGATE_ADMIN_KEY: "the-next-key" });
  await server.admin.register(AGENT);
  expect((await new Client(server.admin.url, oldKey).send("GET", `${FLOW}/policy`)).status).toBe(401);
});

test("a start that cannot work says why, and the stored state outlasts it", async () => {
  const server = await startServer("embedded");
  onTestFinished(server.remove);
  await server.admin.register();
  const failure = async (changes) => {
    const { code, stderr } = await headgate(["serve"], { ...server.env, ...changes }).exited;
    return [code, stderr];
  };
  const saying = (text) => [1, expect.stringContaining(text)];
  const dataDir = server.env.HEADGATE_DATA_DIR;

  expect(await failure({})).toStrictEqual(saying("another process"));
  expect(await failure({ HEADGATE_PORT: "http" })).toStrictEqual(saying("HEADGATE_PORT: must be a number"));
  const samePort = { HEADGATE_PORT: new URL(server.admin.url).port, HEADGATE_DATA_DIR: join(dataDir, "other") };
  expect(await failure(samePort)).toStrictEqual(saying("is in use: set HEADGATE_PORT"));

  await server.process.stop();
  const keyring = join(dataDir, "keyring.json");
  renameSync(keyring, `${keyring}.kept`);
  expect(await failure({})).toStrictEqual(saying(`the keyring ${keyring} is missing`));
  createKeyringFile(keyring);
  expect(await failure({})).toStrictEqual(saying("is not this log's keyring: digestKey and sealing key 1 changed"));
  rmSync(join(dataDir, "folder.json"));
  expect(await failure({})).toStrictEqual(saying("was stored under another keyring"));
  rmSync(keyring);
  renameSync(`${keyring}.kept`, keyring);
  await server.restart();
  expect(await server.runtime.action(newSession(), publish)).toBe("pass");
});
