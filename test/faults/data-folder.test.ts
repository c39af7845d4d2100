import { execFileSync } from "node:child_process";
import { mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describeWithServers } from "@headgate/infra/testing";
import { expect, onTestFinished, test } from "vitest";
import { diagnosis, startFailure } from "../support/refusals.ts";
import { describeModes, freshEnvironment, startServer } from "../support/server.ts";
import { policy, publish, readContract } from "../support/story.ts";

const NO_SERVERS = { HEADGATE_KAFKA_BROKERS: undefined, HEADGATE_REDIS_URL: undefined };

/** Release 0.1.0 left the same files, but for this one. */
const asReleased = ({ HEADGATE_DATA_DIR }) => rmSync(join(HEADGATE_DATA_DIR, "folder.json"), { force: true });

async function started(mode, settings = {}) {
  const server = await startServer(mode, settings);
  onTestFinished(server.remove, 60_000);
  return server;
}

describeWithServers("a data folder goes with one log", () => {
  test("one with an embedded log is refused on Kafka", async () => {
    const server = await started("embedded");
    await server.process.stop();
    const env = { ...server.env, ...kafkaOnly() };
    for (const change of [() => {}, asReleased]) {
      change(env);
      expect(await startFailure(env, "--kafka")).toMatch(/^1 .*holds an embedded log.*without --kafka.*new folder/s);
    }
    expect(await diagnosis(env)).toMatch(/^2\nfail log: .*holds an embedded log/);
    await server.restart();
  });

  test("one that was used with Kafka is refused with an embedded log, a local Kafka, or an empty log", async () => {
    const server = await started("kafka");
    await server.process.stop();
    const { env } = server;
    const otherPrefix = { ...env, HEADGATE_TOPIC_PREFIX: `other-${env.HEADGATE_TOPIC_PREFIX}` };
    expect(await startFailure(otherPrefix, "--kafka")).toMatch(/^1 .*has been used with the topic prefix/);
    for (const change of [() => {}, asReleased]) {
      change(env);
      expect(await startFailure(env)).toMatch(/^1 .*has been used with Kafka.*start with --kafka/s);
      expect(await startFailure({ ...env, ...NO_SERVERS }, "--kafka")).toMatch(/^1 .*Set HEADGATE_KAFKA_BROKERS/s);
    }
    expect(await startFailure(otherPrefix, "--kafka")).toMatch(/^1 .*the one that these settings lead to is empty/);
    expect(await diagnosis(otherPrefix)).toMatch(/^2\nfail log: .*is empty/);
    await server.restart();
  });

  test("one that release 0.1.0 used in both modes starts in each, and says so", async () => {
    const onKafka = await started("kafka");
    await onKafka.process.stop();
    const embedded = await started("embedded", {
      HEADGATE_KEYRING_FILE: join(onKafka.env.HEADGATE_DATA_DIR, "keyring.json"),
    });
    await embedded.process.stop();
    writeFileSync(join(embedded.env.HEADGATE_DATA_DIR, "spool-kafka.sqlite"), "");
    asReleased(embedded.env);
    await embedded.restart();
    await embedded.process.stop();
    const both = await startServer("kafka", { ...onKafka.env, ...embedded.env });
    await both.process.stop();
    for (const { process } of [embedded, both]) expect(process.output.stderr).toContain("has been used both with");
  });

  test("the doctor reads the local Kafka, running or not, and a damaged local Redis is rebuilt", async () => {
    const server = await started("kafka", NO_SERVERS);
    await server.admin.savePolicy({ ...policy, fail_closed: false });
    await server.admin.register();
    await server.runtime.check("read", readContract);
    const found = /^0\nwarn policies: tenant default's policy fails open[^\n]*$/;
    expect(await diagnosis(server.env)).toMatch(found);
    await server.process.stop();
    expect(await diagnosis(server.env)).toMatch(found);

    const dump = join(server.env.HEADGATE_DATA_DIR, "redis", "dump.rdb");
    const bytes = readFileSync(dump);
    bytes[bytes.length >> 1] ^= 1;
    writeFileSync(dump, bytes);
    await server.restart();
    expect(server.process.output.stderr).toMatch(/dump\.rdb.*snapshot is damaged/);
    expect(await server.runtime.action("read", publish)).toBe("block");
  }, 240_000);
});

function kafkaOnly() {
  const { HEADGATE_DATA_DIR, ...settings } = freshEnvironment("kafka");
  rmSync(HEADGATE_DATA_DIR, { recursive: true });
  return settings;
}

describeModes("the doctor", (mode) => {
  test("points out each policy that fails open or has the old session lifetime, while the server runs", async () => {
    const server = await started(mode);
    const save = async (changes) => (await server.admin.newTenant({ ...policy, ...changes })).id;
    const [open, brief] = [await save({ fail_closed: false }), await save({ session_ttl_seconds: 3600 })];
    await Promise.all([save({}), save({ fail_closed: false, mode: "monitor" }), save({ session_ttl_seconds: 7200 })]);
    const mended = await server.admin.newTenant({ ...policy, fail_closed: false });
    await mended.admin.savePolicy(policy);

    const lines = (await diagnosis(server.env)).split("\n").filter((line) => line.includes(" policies: "));
    const expected = [`tenant ${open}'s policy fails open`, `tenant ${brief}'s policy has session_ttl_seconds 3600`];
    expect(lines.toSorted()).toStrictEqual(expected.toSorted().map((text) => expect.stringContaining(text)));
  });
});

test.each([
  ["a fresh clone", [], ".headgate-kafka"],
  ["a clone in which `npm start` has run", ["log.sqlite", "keyring.json"], ".headgate-kafka"],
  ["a clone whose .headgate has been used with Kafka", ["log.sqlite", "keyring.json", "spool-kafka.sqlite"], "unset"],
  ["a clone with only a keyring", ["keyring.json"], "unset"],
])("in %s, `npm run start:kafka` takes the right data folder", (_, names, expected) => {
  const cwd = freshEnvironment("embedded").HEADGATE_DATA_DIR;
  onTestFinished(() => rmSync(cwd, { recursive: true }));
  mkdirSync(join(cwd, ".headgate"));
  for (const name of names) writeFileSync(join(cwd, ".headgate", name), "");
  const script = new URL("../../scripts/kafka-data-folder.js", import.meta.url).href;
  const args = ["--import", script, "-p", "process.env.HEADGATE_DATA_DIR ?? 'unset'"];
  expect(execFileSync(process.execPath, args, { cwd, env: {}, encoding: "utf8" }).trim().split("\n").at(-1)).toBe(
    expected,
  );
});
