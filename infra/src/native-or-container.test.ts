// The Docker engine here is a stand-in, and so are `java` and `redis-server`. No real engine is reached.
import { once } from "node:events";
import { mkdir, symlink, writeFile } from "node:fs/promises";
import { createServer } from "node:net";
import { join } from "node:path";
import { PassThrough } from "node:stream";
import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { findEngine, pullImage } from "./docker-engine.ts";
import { startKafka, startRedis, Unavailable } from "./index.ts";
import { outputOf } from "./run.ts";
import { scratchFolder } from "./testing/scratch.ts";

vi.mock("./docker-engine.ts");

/** What the readiness probes look for: PONG, or Kafka's metadata with one broker. */
const READY = { redis: Buffer.from("+PONG\r\n"), kafka: Buffer.from("000000080000000000000001", "hex") };

const REDIS_PROGRAM = `#!${process.execPath}
if (process.argv.includes("--version")) process.exit(0);
const port = Number(process.argv[process.argv.indexOf("--port") + 1]);
require("node:net").createServer((socket) => socket.on("error", () => {}).end("+PONG\\r\\n")).listen(port, "127.0.0.1");
`;

let bin: string;
let options: { dataDir: string; say: ReturnType<typeof vi.fn>; signal?: AbortSignal };

beforeEach(async () => {
  const folder = await scratchFolder();
  bin = join(folder, "bin");
  options = { dataDir: folder, say: vi.fn() };
  await mkdir(bin);
  for (const tool of ["sleep", "mkdir", "cp", ...(process.platform === "linux" ? ["flock"] : [])]) {
    await symlink((await outputOf("sh", ["-c", `command -v ${tool}`])).trim(), join(bin, tool));
  }
  vi.stubEnv("PATH", bin);
  vi.stubEnv("JAVA_HOME", "");
  vi.stubEnv("HEADGATE_CACHE_DIR", join(folder, "cache"));
  vi.stubGlobal("fetch", () => Promise.reject(new Error("offline")));
});

afterEach(() => {
  vi.unstubAllEnvs();
  vi.unstubAllGlobals();
  vi.resetAllMocks();
});

const install = (name, text) => writeFile(join(bin, name), text, { mode: 0o755 });
const installJava = () => install("java", `#!/bin/sh\necho 'openjdk version "21.0.1"' >&2\n`);

/** A `conda` that installs the stand-in for Redis under the prefix that is its fifth argument. */
async function installConda() {
  await install("packaged-redis", REDIS_PROGRAM);
  const copy = 'mkdir -p "$5/bin" && cp "$PATH/packaged-redis" "$5/bin/redis-server"';
  await install("conda", `#!/bin/sh\n[ "$1" = create ] || exit 0\n${copy}\n`);
}

function useEngine(create) {
  const container = { create, fetchByLabel: async () => undefined, dockerode: { info: async () => ({}) } };
  vi.mocked(findEngine).mockResolvedValue({ container });
}

/** A container that answers the readiness probe on its published port. */
async function workingContainer({ Image, HostConfig }) {
  const [[{ HostIp, HostPort }]] = Object.values(HostConfig.PortBindings);
  const answer = Image.includes("kafka") ? READY.kafka : READY.redis;
  const server = createServer((socket) => socket.on("error", () => {}).end(answer));
  const attachment = new PassThrough();
  return {
    attach: async () => attachment,
    start: () => once(server.listen(Number(HostPort), HostIp), "listening"),
    stop: async () => void server.close(),
    remove: async () => void attachment.destroy(),
  };
}

const brokenContainer = () => Promise.reject(new Error("mounts denied:\n the path is not shared"));

async function howItRuns(start) {
  const server = await start(options);
  await server.stop();
  return server.how;
}

test("an installed Redis is used, and no engine is looked for", async () => {
  await install("redis-server", REDIS_PROGRAM);
  useEngine(workingContainer);
  expect(await howItRuns(startRedis)).toBe("native");
  expect(findEngine).not.toHaveBeenCalled();
});

test.each([
  ["Redis", startRedis],
  ["Kafka", startKafka],
])("%s runs in a container where its program is not installed", async (_name, start) => {
  useEngine(workingContainer);
  expect(await howItRuns(start)).toBe("docker");
});

test("Java is tried first, and a container is used if Kafka's jars cannot be downloaded", async () => {
  await installJava();
  useEngine(workingContainer);
  expect(await howItRuns(startKafka)).toBe("docker");
  expect(options.say).toHaveBeenCalledWith(expect.stringMatching(/^Downloading Apache Kafka/));
});

test.each([
  ["cannot be created", () => useEngine(brokenContainer), "mounts denied: the path is not shared"],
  ["has no image", () => vi.mocked(pullImage).mockRejectedValue(new Error("rate limit")), "rate limit"],
])("if the container %s, Redis is fetched, and is the first choice from then on", async (_name, breakIt, reason) => {
  await installConda();
  useEngine(workingContainer);
  breakIt();
  expect(await howItRuns(startRedis)).toBe("native");
  expect(options.say).toHaveBeenCalledWith(`Redis failed in a container, so trying without Docker: ${reason}`);
  expect(await howItRuns(startRedis)).toBe("native");
  expect(findEngine).toHaveBeenCalledTimes(1);
});

test("if neither way works, one line says what to install and why the container failed", async () => {
  useEngine(brokenContainer);
  const error = await startKafka(options).catch((thrown) => thrown);
  expect(error).toBeInstanceOf(Unavailable);
  expect(error.message).toMatch(
    /^Kafka needs Java 17 .*: install .* It also failed in a container: mounts denied: the path is not shared$/,
  );
});

test("a native server's own failure is reported, and not hidden by a container", async () => {
  await install("redis-server", '#!/bin/sh\n[ "$1" = --version ] && exit 0\necho "bad snapshot"; exit 1\n');
  useEngine(workingContainer);
  await expect(startRedis(options)).rejects.toThrow("Redis failed to start: bad snapshot");
});

test("a start that is cancelled in a container does not go on natively", async () => {
  await installConda();
  const cancel = new AbortController();
  useEngine(() => {
    cancel.abort(new Error("cancelled"));
    return brokenContainer();
  });
  await expect(startRedis({ ...options, signal: cancel.signal })).rejects.toThrow("cancelled");
  expect(options.say).not.toHaveBeenCalled();
});
