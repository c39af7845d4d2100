/** Starts the local Redis of a data folder. */

import getPort from "get-port";
import { CONTAINER_BIND_HOST, dockerLauncher } from "./docker.ts";
import { type Launcher, launch } from "./launch.ts";
import { nativeLauncher } from "./native.ts";
import { startNativeOrContainer } from "./native-or-container.ts";
import { probe } from "./probe.ts";
import { findRedis, isRedisInstalled } from "./redis-program.ts";
import { LOOPBACK, type LocalServer, type StartOptions } from "./server.ts";

const IMAGE = "redis:7.4-alpine";
// Newer versions of Redis refuse to start under a locale that the system lacks.
const LOCALE = { LC_ALL: "C" };
const YEAR_SECONDS = 365 * 24 * 60 * 60;

/** Starts Redis on 127.0.0.1, on a free port unless one is given, with its snapshot and log in `dataDir`/redis. */
export async function startRedis(options: StartOptions & { port?: number }): Promise<LocalServer & { url: string }> {
  const port = options.port ?? (await getPort({ host: LOOPBACK }));
  const start = (launcher: Launcher) => launch({ name: "Redis", launcher, isReady: () => answersPing(port) }, options);
  const server = await startNativeOrContainer(
    {
      name: "Redis",
      isInstalled: await isRedisInstalled(options.signal),
      async startNative() {
        const { path, env } = await findRedis(options);
        return start(nativeLauncher([path, ...redisArguments(LOOPBACK, port)], { ...env, ...LOCALE }));
      },
      image: IMAGE,
      startContainer(engine) {
        const command = ["redis-server", ...redisArguments(CONTAINER_BIND_HOST, port)];
        return start(dockerLauncher(engine, { image: IMAGE, command, port }));
      },
    },
    options,
  );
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
    // With any save point, Redis writes a snapshot when it stops. One that is a year away never makes it fork while it
    // serves.
    ["--save", String(YEAR_SECONDS), "1"],
    ["--stop-writes-on-bgsave-error", "no"],
  ].flat();
}

async function answersPing(port: number): Promise<boolean> {
  return (await probe(port, "PING\r\n")).toString() === "+PONG\r\n";
}
