import { mkdir, readdir, rename, rm } from "node:fs/promises";
import { basename, join } from "node:path";
import { cached } from "./cache.ts";
import { outputOf, run } from "./run.ts";
import { type Progress, Unavailable } from "./server.ts";

export type RedisProgram = { readonly path: string; readonly env: NodeJS.ProcessEnv };

/** Puts `bin/redis-server`, and in `lib` whatever it needs that the system lacks, under a prefix not yet made. */
type Fetch = (prefix: string, tool: string, signal?: AbortSignal) => Promise<void>;

const SOURCES: readonly (readonly [tool: string, fetch: Fetch])[] = [
  ["apt-get", fetchFromDebian],
  ["micromamba", fetchFromCondaForge],
  ["mamba", fetchFromCondaForge],
  ["conda", fetchFromCondaForge],
];

/** Gives the `redis-server` on PATH, or else one in the cache, fetched without root. */
export async function findRedis(progress: Progress): Promise<RedisProgram> {
  const onPath = await run("redis-server", ["--version"], { signal: progress.signal });
  if (onPath.kind === "done") return { path: "redis-server", env: {} };
  const name = `redis-${process.platform}-${process.arch}`;
  return programIn(await cached(name, progress, (folder) => fetchRedis(folder, progress)));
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
      failures.push(` With ${tool}: ${error instanceof Error ? error.message : error}`);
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

  // Debian ships the server as redis-check-rdb: it is one program, which acts by the name it is called.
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
