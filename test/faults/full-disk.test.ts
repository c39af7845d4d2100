import { spawnSync } from "node:child_process";
import { rmSync, writeFileSync } from "node:fs";
import { describeWithServers } from "@headgate/infra/testing";
import { openProxy } from "@headgate/log/testing";
import { describe, expect, onTestFinished, test } from "vitest";
import { CHECK } from "../e2e/support/http.ts";
import { AGENT, Client } from "../support/client.ts";
import { BIN, launch, urlOf } from "../support/process.ts";
import { freshEnvironment, type Mode } from "../support/server.ts";
import { policy, publish, readContract } from "../support/story.ts";

const DISK_BYTES = 16 * 1024 * 1024;
const FULL = "503 The server's disk is full";
const canMount = spawnSync("unshare", ["-Urm", "mount", "-t", "tmpfs", "tmpfs", "/mnt"]).status === 0;
const poll = (read) => expect.poll(read, { timeout: 60_000, interval: 100 });

/** A server whose data folder is a small tmpfs, which only it can see and which goes when the test ends. */
async function onSmallDisk(mode: Mode, settings = {}) {
  const env = { ...freshEnvironment(mode), ...settings };
  const mount = `mount -t tmpfs -o size=${DISK_BYTES} tmpfs "$0" && echo mounted && read line`;
  const holder = launch("unshare", ["-Urm", "sh", "-c", mount, env.HEADGATE_DATA_DIR]);
  await holder.prints(/mounted/);
  const filler = `/proc/${holder.child.pid}/root${env.HEADGATE_DATA_DIR}/filler`;
  const enter = ["-t", String(holder.child.pid), "-U", "-m", "--preserve-credentials", process.execPath, BIN, "serve"];
  const server = {
    process: undefined,
    admin: undefined,
    /** A server that cannot decide yet does not print its address, so it keeps its port. */
    start(changes = {}) {
      server.process = launch("nsenter", mode === "kafka" ? [...enter, "--kafka"] : enter, Object.assign(env, changes));
    },
    fill: () => expect(() => writeFileSync(filler, Buffer.alloc(DISK_BYTES), { flag: "a" })).toThrow("ENOSPC"),
    free: () => rmSync(filler),
    async answer(session_id: string, call: object) {
      const sent = server.admin.send("POST", CHECK, { agent_key: AGENT, session_id, ...call });
      const { status, json } = await sent.catch(() => ({ status: "down", json: { detail: "" } }));
      return status === 200 ? json.action : `${status} ${json.detail.split(",")[0]}`;
    },
  };
  onTestFinished(async () => {
    await server.process.stop("SIGKILL");
    await holder.stop("SIGKILL");
    rmSync(env.HEADGATE_DATA_DIR, { recursive: true });
  });
  server.start();
  server.admin = new Client(await urlOf(server.process), env.HEADGATE_ADMIN_KEY);
  env.HEADGATE_PORT = new URL(server.admin.url).port;
  await server.admin.register();
  // Even a policy that fails open allows nothing that cannot be recorded.
  await server.admin.savePolicy({ ...policy, fail_closed: false });
  return server;
}

describe.skipIf(!canMount)("a full disk", () => {
  test("embedded, it gives 503 with the cause, also after a restart, and the server recovers by itself", async () => {
    // No call may wait for this timeout, which is longer than the test's own.
    const server = await onSmallDisk("embedded", { HEADGATE_DECISION_TIMEOUT_MS: "60000" });
    expect(await server.answer("read", readContract)).toBe("pass");
    server.fill();
    expect([await server.answer("read", publish), await server.answer("new", publish)]).toStrictEqual([FULL, FULL]);
    expect(server.process.output.stderr).toMatch(/log\.sqlite: the disk is full/);
    server.free();
    await poll(() => server.answer("read", publish)).toBe("block");

    for (const signal of ["SIGKILL", "SIGTERM"]) {
      await server.process.stop(signal);
      server.fill();
      server.start();
      await poll(() => server.answer("read", publish)).toBe(FULL);
      server.free();
      await poll(() => server.answer("read", publish)).toBe("block");
    }
    expect(await server.answer("new", publish)).toBe("pass");
  }, 55_000);

  describeWithServers("on Kafka", () => {
    test("a front whose spool cannot be written gives 503 in an outage, logs that outage, and restarts", async () => {
      const proxy = await openProxy();
      onTestFinished(() => proxy.close());
      const settings = { HEADGATE_KAFKA_BROKERS: proxy.brokers[0], HEADGATE_DECISION_TIMEOUT_MS: "1500" };
      const server = await onSmallDisk("kafka", { ...settings, HEADGATE_PARTITIONS: "1" });
      const outageLines = () => server.process.output.stderr.match(/outage has (begun|ended)/g) ?? [];
      const before = outageLines().length;
      proxy.goDown();
      await poll(() => server.answer("spooled", readContract)).toBe("pass");
      server.fill();
      expect(await server.answer("new", readContract)).toBe(FULL);
      proxy.down = false;
      await poll(() => outageLines().slice(before, before + 2)).toStrictEqual(["outage has begun", "outage has ended"]);
      await server.process.stop("SIGKILL");

      server.fill();
      server.start({ HEADGATE_DECISION_TIMEOUT_MS: "30000" });
      await poll(() => server.answer("spooled", publish)).toBe("block");
      await server.process.stop();
      server.fill();
      server.start();
      await poll(() => server.answer("spooled", publish)).toBe("block");
      expect(server.process.output.stderr).toContain("the disk is full, so the spool takes nothing");
    });
  });
});
