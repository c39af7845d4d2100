import { once } from "node:events";
import { mkdir, readdir, readFile, writeFile } from "node:fs/promises";
import { createServer } from "node:http";
import { join } from "node:path";
import { afterEach, beforeEach, expect, onTestFinished, test, vi } from "vitest";
import { cached } from "./cache.ts";
import { downloadArtifact, sha256Of } from "./maven.ts";
import { Unavailable } from "./server.ts";
import { scratchFolder } from "./testing/scratch.ts";

const jar = { group: "org.example", name: "lib", version: "1.0", sha256: sha256Of("genuine") };
let cacheDir: string;

beforeEach(async () => {
  cacheDir = await scratchFolder();
  vi.stubEnv("HEADGATE_CACHE_DIR", cacheDir);
});
afterEach(() => vi.unstubAllEnvs());

/** Stands in for Maven Central, and gives the list of paths that it is asked for. */
async function repository(answer) {
  const paths = [];
  const server = createServer((request, response) => {
    paths.push(request.url);
    answer(response);
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => server.close().closeAllConnections());
  vi.stubEnv("HEADGATE_MAVEN_URL", `http://127.0.0.1:${server.address().port}/maven2/`);
  return paths;
}

const fetchJar = (signal?: AbortSignal) =>
  cached("lib", { say: () => {}, signal }, async (folder) => void (await downloadArtifact(jar, folder, signal)));

test("concurrent and later starts share one download", async () => {
  const paths = await repository((response) => response.end("genuine"));
  await Promise.all([fetchJar(), fetchJar(), fetchJar()]);
  expect(await readFile(join(await fetchJar(), "lib-1.0.jar"), "utf8")).toBe("genuine");
  expect(paths).toStrictEqual(["/maven2/org/example/lib/1.0/lib-1.0.jar"]);
});

test("a wrong checksum is an error that no test run may skip, and nothing is kept", async () => {
  await repository((response) => response.end("altered"));
  const error = await fetchJar().catch((error) => error);
  expect(error.message).toContain(`has SHA-256 ${sha256Of("altered")}, not the pinned ${jar.sha256}`);
  expect(error).not.toBeInstanceOf(Unavailable);
  expect(await readdir(cacheDir)).toStrictEqual(["lib.lock"]);
});

test.each([
  ["HTTP 404", (response) => response.writeHead(404).end()],
  ["other side closed", (response) => response.write("gen", () => response.destroy())],
])("a download that fails with %s names it, and the next one succeeds", async (cause, answer) => {
  await repository(answer);
  const error = await fetchJar().catch((error) => error);
  expect(error).toBeInstanceOf(Unavailable);
  expect(error.message).toContain(`lib-1.0.jar (${cause}): check the network, or set HEADGATE_MAVEN_URL`);

  await repository((response) => response.end("genuine"));
  expect(await readdir(await fetchJar())).toStrictEqual(["lib-1.0.jar"]);
});

test("a stalled download can be cancelled", async () => {
  const cancel = new AbortController();
  await repository(() => cancel.abort(new Error("changed my mind")));
  await expect(fetchJar(cancel.signal)).rejects.toThrow(/^changed my mind$/);
});

test("what a killed download left behind is discarded", async () => {
  await mkdir(join(cacheDir, "lib.partial"));
  await writeFile(join(cacheDir, "lib.partial", "half.jar"), "gen");
  await repository((response) => response.end("genuine"));
  expect(await readdir(await fetchJar())).toStrictEqual(["lib-1.0.jar"]);
});
