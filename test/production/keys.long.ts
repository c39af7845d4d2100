import { chmodSync, cpSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { newKeyring } from "@headgate/sealing";
import { describe, expect, onTestFinished, test } from "vitest";
import { newSession } from "../support/client.ts";
import { headgate } from "../support/process.ts";
import { describeModes, freshEnvironment, startServer } from "../support/server.ts";
import { policy, publish, readContract } from "../support/story.ts";
import { doctor, lines } from "./doctoring.ts";

async function started(mode) {
  const server = await startServer(mode, { HEADGATE_ALLOWED_HOSTS: "*", HEADGATE_CHECKPOINT_INTERVAL_MS: "10" });
  onTestFinished(() => server.remove());
  await server.admin.register();
  await server.admin.savePolicy(policy);
  const session = newSession();
  await server.runtime.check(session, readContract);
  return { server, session, file: join(server.env.HEADGATE_DATA_DIR, "keyring.json") };
}

describeModes("the keyring", (mode) => {
  test("is rotated as the manual says, and the doctor knows which keys the log still needs", async () => {
    const { server, session, file } = await started(mode);
    const { env } = server;
    const upstreams = async (...args: string[]) => {
      const target = { HEADGATE_URL: server.admin.url, HEADGATE_KEY: server.admin.key };
      const { code, stderr } = await headgate(["upstreams", ...args], target).exited;
      expect(code, stderr).toBe(0);
    };
    const put = (route: string) => upstreams("put", route, server.admin.url);
    await Promise.all([put("saved-again"), put("forgotten")]);
    for (const step of [["add"], ["use", "2"]]) {
      expect((await headgate(["keyring", ...step], env).exited).code).toBe(0);
      await server.restart();
      expect(await server.runtime.action(session, publish)).toBe("block");
    }
    // These calls also give a checkpoint the time to reach `control`.
    async function workAndStop() {
      for (let call = 0; call < 50; call++) expect(await server.runtime.action(session, publish)).toBe("block");
      await server.process.stop();
    }
    await put("saved-again");
    await workAndStop();

    const whole = readFileSync(file, "utf8");
    async function troublesWith(change) {
      const keyring = JSON.parse(whole);
      change(keyring);
      writeFileSync(file, JSON.stringify(keyring));
      return (await doctor(env)).troubles.filter((line) => line.includes("key"));
    }
    expect(await troublesWith(() => {})).toStrictEqual([]);
    expect(await troublesWith((ring) => Object.assign(ring, newKeyring()))).toStrictEqual(
      lines(
        "^fail keyring: .*digestKey and sealing key 1 changed",
        "^fail sealing-keys: another keyring stored the tenants default$",
      ),
    );
    expect(await troublesWith((ring) => Object.assign(ring.sealingKeys, { 2: newKeyring().digestKey }))).toStrictEqual(
      lines(
        "^fail keyring: .*sealing key 2 changed",
        "^fail sealing-keys: key 2 differs from the log's",
        "^fail sealing-keys: key 2 differs",
      ),
    );
    const destroyFirst = (ring) => Reflect.deleteProperty(ring.sealingKeys, "1");
    const eventsLackIt = "^warn sealing-keys: key 1 is missing, so replays";
    expect(await troublesWith(destroyFirst)).toStrictEqual(
      lines("^fail sealing-keys: key 1 is missing, and an upstream", eventsLackIt),
    );

    // The mend that it gave.
    await server.restart();
    await upstreams("remove", "forgotten");
    await put("forgotten");
    await workAndStop();
    expect(await troublesWith(destroyFirst)).toStrictEqual(lines(eventsLackIt));
  }, 300_000);
});

describe("embedded", () => {
  test("the doctor leaves the data folder as it was, and a copy of that folder is a backup", async () => {
    const { server, session, file } = await started("embedded");
    const { env } = server;
    const folder = env.HEADGATE_DATA_DIR;
    expect(await doctor(env)).toMatchObject({ code: 0, troubles: [] });
    await server.process.stop();
    const state = () => [readdirSync(folder), readFileSync(join(folder, "log.sqlite")).toString("base64")];
    const before = state();
    expect(await doctor(env, "--strict", "--full")).toMatchObject({ code: 0, troubles: [] });
    expect(state()).toStrictEqual(before);

    const restored = freshEnvironment("embedded").HEADGATE_DATA_DIR;
    for (const name of ["log.sqlite", "keyring.json"]) cpSync(join(folder, name), join(restored, name));
    await server.restart("SIGTERM", { HEADGATE_DATA_DIR: restored });
    expect(await server.runtime.action(session, publish)).toBe("block");

    const old = { ...env, HEADGATE_DATA_DIR: folder };
    chmodSync(file, 0o644);
    expect(await doctor(old)).toStrictEqual({
      code: 2,
      troubles: lines("^fail keyring: .* is open to other users \\(mode 644\\)"),
      mends: [`chmod 600 ${file}`],
    });
    writeFileSync(file, "{");
    writeFileSync(join(folder, "log.sqlite"), "not a database");
    expect((await doctor(old)).troubles).toStrictEqual(
      lines("^fail keyring: .*not JSON", "^fail log: .*log.sqlite is damaged: .*not a database"),
    );
    rmSync(folder, { recursive: true });
    expect((await doctor(old)).troubles).toStrictEqual(
      lines("^fail keyring: there is none", "^warn log: there is none"),
    );
  });

  test("a weak key is named and not shown, and a bad setting is a finding", async () => {
    const env = { HEADGATE_ADMIN_KEY: "plum-kettle-58", HEADGATE_RUNTIME_KEY: "0f3a9c51d7e24b68a1c0d95e7b3f2a64" };
    const { stdout } = await headgate(["doctor"], env).exited;
    expect(stdout.match(/^WARN {2}api-keys.*\n +mend: /gm)).toStrictEqual(lines("HEADGATE_ADMIN_KEY is short"));
    expect(stdout).not.toContain("plum-kettle-58");
    expect(await headgate(["doctor"], { HEADGATE_ADMIN_KEY: "hunter2" }).exited).toMatchObject({
      code: 2,
      stdout: expect.stringMatching(/^FAIL {2}settings +HEADGATE_ADMIN_KEY: could be guessed/),
    });
    expect(await doctor({ HEADGATE_PORT: "x" })).toMatchObject({
      code: 2,
      troubles: lines("^fail settings: HEADGATE_PORT"),
    });
  });
});
