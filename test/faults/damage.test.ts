import { chmodSync, cpSync, readdirSync, readFileSync, rmSync, statSync, truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import Sqlite from "better-sqlite3";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { commandFor } from "../e2e/support/command.ts";
import { POLICY, TRAIL } from "../e2e/support/http.ts";
import { restoreGolden } from "../golden/restore.ts";
import { headgate } from "../support/process.ts";
import { diagnosis, startFailure } from "../support/refusals.ts";
import { freshEnvironment, startServer } from "../support/server.ts";
import { policy, publish, readContract } from "../support/story.ts";

const inFolder = (env, name: string) => join(env.HEADGATE_DATA_DIR, name);
const repair = (env, ...flags: string[]) => headgate(["repair", ...flags], env).exited;

function flipAt(file: string, place: (bytes: Buffer) => number) {
  const bytes = readFileSync(file);
  expect(place(bytes)).toBeGreaterThanOrEqual(0);
  bytes[place(bytes)] ^= 1;
  writeFileSync(file, bytes);
}

function inLog(env, work) {
  const database = new Sqlite(inFolder(env, "log.sqlite"));
  try {
    return work(database);
  } finally {
    database.close();
  }
}

/** Flips one bit in each snapshot that has this text. The decisions that they were made from stay whole. */
function flipInSnapshots(env, topic: string, text: string) {
  inLog(env, (database) => {
    const table = `"records:${topic}"`;
    const rows = database.prepare(`SELECT offset, value FROM ${table} WHERE instr(value, ?)`).all(Buffer.from(text));
    expect(rows).not.toStrictEqual([]);
    for (const { offset, value } of rows) {
      value[value.indexOf(text)] ^= 1;
      database.prepare(`UPDATE ${table} SET value = ? WHERE offset = ?`).run(value, offset);
    }
  });
}

async function serving(env) {
  const server = await startServer("embedded", env);
  onTestFinished(() => server.process.stop());
  return server;
}

describe("an embedded data folder", () => {
  /** It was killed after a read in `early`, a checkpoint, a read in `late`, and the revocation of a key. */
  let killed: Awaited<ReturnType<typeof startServer>>;
  let revokedKey: string;
  beforeAll(async () => {
    killed = await startServer("embedded", { HEADGATE_CHECKPOINT_INTERVAL_MS: "10" });
    await killed.admin.register();
    await killed.admin.savePolicy(policy);
    const issued = await killed.admin.issueKey("runtime");
    await killed.runtime.check("early", readContract);
    for (let call = 0; call < 30; call++) await killed.runtime.check("other", publish);
    await killed.restart("SIGTERM", { HEADGATE_CHECKPOINT_INTERVAL_MS: "3600000" });
    await killed.runtime.check("late", readContract);
    await killed.admin.ok("DELETE", `/v1/tenant/me/keys/${issued.key_id}`);
    revokedKey = issued.key;
    await killed.process.stop("SIGKILL");
  });
  afterAll(() => killed?.remove());

  function copy(names = readdirSync(killed.env.HEADGATE_DATA_DIR)) {
    const env = { ...killed.env, HEADGATE_DATA_DIR: freshEnvironment("embedded").HEADGATE_DATA_DIR };
    onTestFinished(() => rmSync(env.HEADGATE_DATA_DIR, { recursive: true }));
    for (const name of names) cpSync(inFolder(killed.env, name), inFolder(env, name), { recursive: true });
    return env;
  }

  async function expectAllRemembered({ runtime }) {
    const actions = ["early", "late", "clean"].map((session) => runtime.action(session, publish));
    expect(await Promise.all(actions)).toStrictEqual(["block", "block", "pass"]);
    await expect(runtime.as(revokedKey).check("clean", publish)).rejects.toThrow("answered 401");
  }

  test("the documented backup of a killed server is whole, and the doctor can check it while it is served", async () => {
    await expectAllRemembered(await serving(copy(["log.sqlite", "log.sqlite-wal", "log.sqlite-end", "keyring.json"])));
    const env = copy(["log.sqlite", "log.sqlite-wal", "keyring.json"]);
    await expectAllRemembered(await serving(env));
    expect(await diagnosis(env, "--full")).toBe("0");
    expect((await repair(env)).stdout).toContain("No log or spool");
  });

  test("a flipped bit in the snapshot of a policy is refused, and rebuilt from the decisions", async () => {
    const env = copy();
    flipInSnapshots(env, "control", "github_create_repo");
    expect(await startFailure(env)).toMatch(/^1 .*log\.sqlite is damaged.*PolicyVersion.*headgate repair/s);
    expect(await diagnosis(env)).toMatch(/^2\nfail log: .*log\.sqlite is damaged: control at offset/);
    expect(await repair(env)).toMatchObject({ code: 0, stdout: expect.stringContaining("Nothing was lost") });
    const server = await serving(env);
    await expectAllRemembered(server);
    expect(JSON.parse((await commandFor(server.admin)("audit verify --json")).stdout).status).toBe("intact");
  });

  test("once early decisions have expired, a snapshot is rebuilt only if the rest hold all of it", async () => {
    const env = copy();
    const search = `SELECT min(offset) FROM "records:decisions" WHERE instr(value, CAST('first admin key' AS BLOB))`;
    const creation = inLog(env, (database) => database.prepare(search).pluck().get());
    inLog(env, (database) =>
      database.exec(`
        DELETE FROM "records:decisions" WHERE offset <= ${creation};
        UPDATE topics SET start_offset = ${creation + 1}, checksum = checksum + ${creation + 1} WHERE name = 'decisions';
      `),
    );
    flipInSnapshots(env, "control", "github_create_repo");
    flipInSnapshots(env, "lineage", "drive_read_file");
    expect(await repair(env)).toMatchObject({ code: 0, stdout: expect.stringContaining("Nothing was lost") });
    const server = await serving(env);
    await expectAllRemembered(server);
    await server.process.stop();

    flipInSnapshots(env, "control", "first admin key");
    expect(await repair(env)).toMatchObject({ code: 1, stderr: expect.stringMatching(/cannot be rebuilt.*ApiKey/s) });
  });

  test("a damaged write-ahead log is refused until the loss is accepted", async () => {
    const env = copy();
    flipAt(inFolder(env, "log.sqlite-wal"), (bytes) => bytes.indexOf("late"));
    const lost = /records that were acknowledged between \S+ and \S+ are gone \(.*of decisions.*log\.sqlite-wal is/;
    expect(await startFailure(env)).toMatch(lost);
    expect(await diagnosis(env)).toMatch(lost);
    expect(await repair(env)).toMatchObject({ code: 1, stderr: expect.stringMatching(lost) });
    expect(await startFailure(env)).toMatch(lost);

    const { code, stdout } = await repair(env, "--accept-loss");
    expect([code, stdout]).toStrictEqual([0, expect.stringMatching(/This is lost:.*Repeat the revocations/s)]);
    const server = await serving(env);
    expect(await server.runtime.action("early", publish)).toBe("block");
    expect((await server.admin.send("GET", `${TRAIL}?kind=admin`)).text).toContain("log.accept-loss");
  });

  test.for(["log.sqlite", "spool-embedded.sqlite"])(
    "a missing end file of %s is refused until the loss is accepted",
    async (name) => {
      const env = copy();
      rmSync(inFolder(env, `${name}-end`));
      const missing = `${name}-end is missing`;
      expect(await startFailure(env)).toContain(missing);
      expect(await diagnosis(env)).toMatch(new RegExp(`^2\nfail .*${missing}`));
      expect(await repair(env)).toMatchObject({ code: 1, stderr: expect.stringContaining(missing) });
      expect(await startFailure(env)).toContain(missing);
      expect((await repair(env, "--accept-loss")).code).toBe(0);
      await expectAllRemembered(await serving(env));
    },
  );

  test("a repair says which policy each tenant is left with", async () => {
    const env = copy();
    const server = await serving(env);
    await server.admin.savePolicy({ ...policy, trusted_domains: ["second.example"] });
    await server.runtime.check("other", publish);
    await server.process.stop();
    for (const topic of ["tool-events", "decisions"]) flipInSnapshots(env, topic, "second.example");
    expect((await repair(env)).stderr).toContain("Tenant default will have version 1 of its policy");

    for (const topic of ["tool-events", "decisions", "control"]) flipInSnapshots(env, topic, "github_create_repo");
    const none = "Tenant default will have no policy, and nothing will be judged until one is saved";
    expect((await repair(env)).stderr).toContain(none);
    expect((await repair(env, "--accept-loss")).stdout).toContain(none);
    expect((await (await serving(env)).admin.ok("GET", POLICY)).configured).toBe(false);
  });

  test("a flipped bit in a key is named, whether or not the folder has seen that key", async () => {
    for (const env of [copy(), copy(["log.sqlite", "log.sqlite-wal", "keyring.json"])]) {
      const file = inFolder(env, "keyring.json");
      const keyring = JSON.parse(readFileSync(file, "utf8"));
      const secret = Buffer.from(keyring.sealingKeys[1], "base64url");
      secret[0] ^= 1;
      writeFileSync(file, JSON.stringify({ ...keyring, sealingKeys: { 1: secret.toString("base64url") } }));
      expect(await startFailure(env)).toMatch(/^1 .*keyring\.json is damaged.*sealing key 1/);
      expect(await diagnosis(env)).toMatch(/^2\n(.*\n)?fail sealing-keys: key 1 differs/);
    }
  });

  test("a missing log or keyring is not made anew", async () => {
    for (const name of ["log.sqlite", "keyring.json"]) {
      const env = copy(readdirSync(killed.env.HEADGATE_DATA_DIR).filter((each) => !each.startsWith(name)));
      expect(await startFailure(env)).toContain(`${inFolder(env, name)} is missing`);
      expect(await diagnosis(env)).toMatch(new RegExp(`^2\nfail .*${name}`));
      expect(readdirSync(env.HEADGATE_DATA_DIR)).not.toContain(name);
    }
  });

  test("what can be rebuilt is named and rebuilt, and every file is its owner's alone", async () => {
    const env = copy();
    chmodSync(env.HEADGATE_DATA_DIR, 0o755);
    for (const end of ["", "-wal", "-shm"]) chmodSync(inFolder(env, `spool-embedded.sqlite${end}`), 0o644);
    const server = await serving(env);
    await server.admin.ok("GET", TRAIL);
    const names = readdirSync(env.HEADGATE_DATA_DIR, { recursive: true });
    expect(names.filter((name) => statSync(inFolder(env, name)).mode & 0o077)).toStrictEqual([]);
    await server.process.stop();

    flipAt(inFolder(env, "audit-embedded/partition-0.sqlite"), (bytes) => bytes.length - 1);
    flipAt(inFolder(env, "folder.json"), (bytes) => bytes.indexOf("digestKey") + 14);
    expect(await diagnosis(env)).toMatch(
      /^0\nwarn files: .*partition-0\.sqlite is damaged.*\n.*folder\.json is damaged$/,
    );
    await server.restart();
    expect(server.process.output.stderr).toMatch(/folder\.json.*being rebuilt.*\n.*partition-0\.sqlite.*being rebuilt/);
    await expectAllRemembered(server);
    expect(await diagnosis(env)).toBe("0");
  });

  test("a spool that SQLite cannot read is refused until the loss is accepted", async () => {
    const env = copy();
    truncateSync(inFolder(env, "spool-embedded.sqlite-wal"), 0);
    writeFileSync(inFolder(env, "spool-embedded.sqlite"), "not a database ".repeat(100));
    expect(await startFailure(env)).toMatch(/^1 .*spool-embedded\.sqlite is damaged.*headgate repair/s);
    expect(await diagnosis(env)).toMatch(/^2\nfail files: .*spool-embedded\.sqlite is damaged/);
    expect([(await repair(env)).code, (await repair(env, "--accept-loss")).code]).toStrictEqual([1, 0]);
    await expectAllRemembered(await serving(env));
  });
});

test("in a log of release 0.1.0, a snapshot that was damaged before the upgrade is found and rebuilt", async () => {
  const env = await restoreGolden("embedded");
  onTestFinished(() => rmSync(env.HEADGATE_DATA_DIR, { recursive: true }));
  expect(await diagnosis(env)).toMatch(/^0\n.*tenant default's policy fails open.*\n.*session_ttl_seconds 3600/);
  const rename = (from, to) =>
    inLog(env, (log) => log.exec(`UPDATE "records:control" SET key = replace(key, '${from}', '${to}')`));
  rename("/current@", "/currenu@");
  expect(await diagnosis(env)).toMatch(/^2\nfail log: .*PolicyVersion\/current@/);
  rename("/currenu@", "/current@");
  flipInSnapshots(env, "control", "github_create_repo");
  expect(await startFailure(env)).toMatch(/^1 .*log\.sqlite is damaged.*PolicyVersion.*differs from what was decided/s);
  expect(await diagnosis(env)).toMatch(/^2\nfail log: .*log\.sqlite is damaged/);
  expect(await repair(env)).toMatchObject({ code: 0, stdout: expect.stringContaining("Nothing was lost") });
  const { runtime } = await serving(env);
  const actions = ["tainted", "spooled", "clean"].map((session) => runtime.action(session, publish));
  expect(await Promise.all(actions)).toStrictEqual(["block", "block", "pass"]);
});
