import getPort from "get-port";
import { launch } from "./launch.ts";
import { nativeLauncher } from "./native.ts";
import { probe } from "./probe.ts";
import { findRedis } from "./redis-program.ts";
import { LOOPBACK, type LocalServer, type StartOptions } from "./server.ts";

const YEAR_SECONDS = 365 * 24 * 60 * 60;

/** Starts Redis on a free port of 127.0.0.1, with its snapshot and log in `dataDir`/redis. */
export async function startRedis(options: StartOptions): Promise<LocalServer & { url: string }> {
  const { path, env } = await findRedis(options);
  const port = await getPort({ host: LOOPBACK });
  const launcher = nativeLauncher([path, ...redisArguments(LOOPBACK, port)], env);
  const server = await launch({ name: "Redis", launcher, isReady: () => answersPing(port) }, options);
  return { ...server, url: `redis://${LOOPBACK}:${port}` };
}

function redisArguments(bindHost: string, port: number): string[] {
  return [
    ["--bind", bindHost],
    ["--port", String(port)],
    ["--dir", "."],
    ["--maxmemory-policy", "noeviction"],
    // Any save point makes Redis write a snapshot as it stops. One this distant never forks it while it serves.
    ["--save", String(YEAR_SECONDS), "1"],
    ["--stop-writes-on-bgsave-error", "no"],
  ].flat();
}

async function answersPing(port: number): Promise<boolean> {
  return (await probe(port, "PING\r\n")).toString() === "+PONG\r\n";
}
