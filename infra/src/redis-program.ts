/** Finds `redis-server`, or fetches it from Debian or conda-forge into the cache. */

import { existsSync } from "node:fs";
import { mkdir, readdir, rename, rm } from "node:fs/promises";
import { basename, join } from "node:path";
import { messageOf } from "@headgate/common/errors";
import { cached, cachePath } from "./cache.ts";
import { outputOf, run } from "./run.ts";
import { type Progress, Unavailable } from "./server.ts";

export type RedisProgram = { readonly path: string; readonly env: NodeJS.ProcessEnv };

/** Creates the folder `prefix`, with `bin/redis-server` in it, and in `lib` any libraries that the system lacks. */
type Fetch = (prefix: string, tool: string, signal?: AbortSignal) => Promise<void>;

const SOURCES: readonly (readonly [tool: string, fetch: Fetch])[] = [
  ["apt-get", fetchFromDebian],
  ["micromamba", fetchFromCondaForge],
  ["mamba", fetchFromCondaForge],
  ["conda", fetchFromCondaForge],
];

const CACHE_NAME = `redis-${process.platform}-${process.arch}`;

/** Whether `findRedis` would find Redis without fetching it. */
export async function isRedisInstalled(signal?: AbortSignal): Promise<boolean> {
  return existsSync(cachePath(CACHE_NAME)) || isOnPath(signal);
}

/** Gives the `redis-server` on PATH, or else one in the cache, fetched without root. */
export async function findRedis(progress: Progress): Promise<RedisProgram> {
  if (await isOnPath(progress.signal)) return { path: "redis-server", env: {} };
  return programIn(await cached(CACHE_NAME, progress, (folder) => fetchRedis(folder, progress)));
}

async function isOnPath(signal?: AbortSignal): Promise<boolean> {
  return (await run("redis-server", ["--version"], { signal })).kind === "done";
}

function programIn(folder: string): RedisProgram {
  const prefix = join(folder, "prefix");
  return { path: join(prefix, "bin", "redis-server"), env: { LD_LIBRARY_PATH: join(prefix, "lib") } };
}

async function fetchRedis(folder: string, { say, signal }: Progress): Promise<void> {
  const prefix = join(folder, "prefix");
  const failures: string[] = [];
  for (const [tool, fetch] of SOURCES) {
    if ((await run(tool, ["--version"], { signal })).kind === "missing") continue;
    say(`Fetching Redis with ${tool} (first run only; nothing is installed on the system)`);
    try {
      await fetch(prefix, tool, signal);
      const { path, env } = programIn(folder);
      await outputOf(path, ["--version"], { env, signal });
      return;
    } catch (error) {
      signal?.throwIfAborted();
      failures.push(` With ${tool}: ${messageOf(error)}`);
      await rm(prefix, { recursive: true, force: true });
    }
  }
  const advice = "install it (apt install redis-server, brew install redis) so that redis-server is on PATH";
  throw new Unavailable(`Redis was not found and could not be fetched: ${advice}.${failures.join("")}`);
}

async function fetchFromDebian(prefix: string, apt: string, signal?: AbortSignal): Promise<void> {
  const unpacked = join(prefix, "unpacked");
  for (const folder of [unpacked, join(prefix, "bin"), join(prefix, "lib")]) await mkdir(folder, { recursive: true });
  const options = { cwd: unpacked, signal };

  const plan = await outputOf(apt, ["install", "--simulate", "--no-install-recommends", "redis-tools"], options);
  const lacking = plan.match(/(?<=^Inst )lib\S+/gm) ?? [];
  await outputOf(apt, ["download", "redis-tools", ...lacking], options);
  for (const archive of await readdir(unpacked)) await outputOf("dpkg-deb", ["-x", archive, "."], options);

  // Debian ships the server as redis-check-rdb. They are one program, which chooses its role by the name that it is run
  // under.
  await rename(join(unpacked, "usr", "bin", "redis-check-rdb"), join(prefix, "bin", "redis-server"));
  for (const path of await readdir(unpacked, { recursive: true })) {
    if (path.includes(".so.")) await rename(join(unpacked, path), join(prefix, "lib", basename(path)));
  }
  await rm(unpacked, { recursive: true });
}

async function fetchFromCondaForge(prefix: string, conda: string, signal?: AbortSignal): Promise<void> {
  const channel = ["--override-channels", "--channel", "conda-forge"];
  await outputOf(conda, ["create", "--yes", "--quiet", "--prefix", prefix, ...channel, "redis-server"], { signal });
}
