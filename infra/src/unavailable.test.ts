import { mkdir, symlink, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { type StartOptions, startKafka, startRedis, Unavailable } from "./index.ts";
import { outputOf } from "./run.ts";
import setup from "./testing/global-setup.ts";
import { scratchFolder } from "./testing/scratch.ts";

let bin: string;
let options: StartOptions;

beforeEach(async () => {
  const folder = await scratchFolder();
  bin = join(folder, "bin");
  options = { dataDir: folder, say: () => {} };
  await mkdir(bin);
  if (process.platform === "linux") {
    await symlink((await outputOf("sh", ["-c", "command -v flock"])).trim(), join(bin, "flock"));
  }
  const bare = { PATH: bin, HEADGATE_CACHE_DIR: join(folder, "cache"), HEADGATE_DOCKER: "off" };
  const unset = { JAVA_HOME: "", HEADGATE_KAFKA_BROKERS: "", HEADGATE_REDIS_URL: "", CI: "" };
  for (const [name, value] of Object.entries({ ...bare, ...unset })) vi.stubEnv(name, value);
});

afterEach(() => {
  vi.unstubAllEnvs();
  vi.restoreAllMocks();
});

const install = (name, script) => writeFile(join(bin, name), `#!/bin/sh\n${script}\n`, { mode: 0o755 });

async function expectUnavailable(starting, oneLine) {
  await expect(starting).rejects.toThrow(Unavailable);
  await expect(starting).rejects.toThrow(oneLine);
}

test("without Java, one line says to install it", async () => {
  await expectUnavailable(startKafka(options), /^Kafka needs Java 17 or later \(none was found\): install .*$/);
});

test.each(["1.8.0_402", "11.0.22"])("Java %s is named as too old", async (version) => {
  await install("java", `echo 'openjdk version "${version}"' >&2`);
  await expectUnavailable(startKafka(options), `(found ${version})`);
});

test("without Redis or a way to fetch it, one line says to install it", async () => {
  await expectUnavailable(startRedis(options), /^Redis was not found .*apt install redis-server.*$/);
});

test("each way of fetching Redis that failed gives its reason", async () => {
  await install("apt-get", "echo 'E: Unable to locate package redis-tools' >&2; exit 100");
  await install("conda", "echo 'no network' >&2; exit 1");
  await expectUnavailable(startRedis(options), /With apt-get: E: Unable to locate .* With conda: no network$/);
});

test("a test run without servers says why, and what it skips", async () => {
  const warn = vi.spyOn(console, "warn").mockImplementation(() => {});
  const provide = vi.fn();
  await setup({ provide });
  expect(provide).not.toHaveBeenCalled();
  expect(warn).toHaveBeenCalledWith(expect.stringMatching(/^Redis was not found.*\n.*Kafka and Redis are skipped/));
});

test("with CI=true, a test run without servers fails", async () => {
  vi.stubEnv("CI", "true");
  await expect(setup({ provide: vi.fn() })).rejects.toThrow(Unavailable);
});

test("a test run takes servers from the environment", async () => {
  vi.stubEnv("HEADGATE_KAFKA_BROKERS", "a.invalid:9092, b.invalid:9092");
  vi.stubEnv("HEADGATE_REDIS_URL", "redis://c.invalid");
  const provide = vi.fn();
  const tearDown = await setup({ provide });
  await tearDown();
  const servers = { kafkaBrokers: ["a.invalid:9092", "b.invalid:9092"], redisUrl: "redis://c.invalid" };
  expect(provide.mock.calls).toStrictEqual([["servers", servers]]);
});
