import getPort from "get-port";
import { CONTAINER_BIND_HOST, dockerLauncher } from "./docker.ts";
import { engineWith } from "./docker-engine.ts";
import { launch } from "./launch.ts";
import { nativeLauncher } from "./native.ts";
import { probe } from "./probe.ts";
import { findRedis } from "./redis-program.ts";
import { LOOPBACK, type LocalServer, type StartOptions } from "./server.ts";

const IMAGE = "redis:7.4-alpine";
// Newer versions of Redis refuse to start under a locale that the system lacks.
const LOCALE = { LC_ALL: "C" };
const YEAR_SECONDS = 365 * 24 * 60 * 60;

/** Starts Redis on 127.0.0.1, on a free port unless one is given, with its snapshot and log in `dataDir`/redis. */
export async function startRedis(options: StartOptions & { port?: number }): Promise<LocalServer & { url: string }> {
  const engine = await engineWith(IMAGE, options);
  const { path, env } = engine ? { path: "redis-server", env: {} } : await findRedis(options);
  const port = options.port ?? (await getPort({ host: LOOPBACK }));
  const command = [path, ...redisArguments(engine ? CONTAINER_BIND_HOST : LOOPBACK, port)];
  const launcher = engine
    ? dockerLauncher(engine, { image: IMAGE, command, port })
    : nativeLauncher(command, { ...env, ...LOCALE });
  const server = await launch({ name: "Redis", launcher, isReady: () => answersPing(port) }, options);
  return { ...server, url: `redis://${LOOPBACK}:${port}` };
}

function redisArguments(bindHost: string, port: number): string[] {
  return [
    ["--bind", bindHost],
    ["--port", String(port)],
    // In a container, the host's loopback looks like another machine, which protected mode would refuse.
    ["--protected-mode", bindHost === LOOPBACK ? "yes" : "no"],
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
