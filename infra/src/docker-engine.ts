import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import type { ContainerRuntimeClient } from "testcontainers";
import type { Progress } from "./server.ts";

type Testcontainers = typeof import("testcontainers");

const ANSWER_WAIT_MS = 3000;

/** Gives this machine's Docker engine, with the image pulled. Undefined means that the server must run natively. */
export async function engineWith(
  image: string,
  { say, signal }: Progress,
): Promise<ContainerRuntimeClient | undefined> {
  if (process.env.HEADGATE_DOCKER === "off" || !mayHaveEngine()) return undefined;
  const testcontainers = await load("testcontainers").catch(() => undefined);
  if (!testcontainers) return undefined;

  const answer = unlessAborted(testcontainers.getContainerRuntimeClient(), AbortSignal.timeout(ANSWER_WAIT_MS));
  const engine = await answer.catch(() => undefined);
  signal?.throwIfAborted();
  // An engine on another host could neither mount our folder nor publish on our loopback.
  if (!engine || !["localhost", "127.0.0.1"].includes(engine.info.containerRuntime.host)) return undefined;

  const name = testcontainers.ImageName.fromString(image);
  if (await engine.image.exists(name)) return engine;
  say(`Pulling ${image} (first run only)`);
  try {
    await unlessAborted(engine.image.pull(name), signal);
    // A pull that breaks off half way still resolves.
    await engine.image.inspect(name);
    return engine;
  } catch (error) {
    signal?.throwIfAborted();
    say(`Could not pull ${image}, so it runs without Docker: ${error}`);
    return undefined;
  }
}

// Loading testcontainers takes most of a second, so first look for anything by which it could find an engine.
function mayHaveEngine(): boolean {
  const runtimeDir = process.env.XDG_RUNTIME_DIR ?? `/run/user/${process.getuid?.()}`;
  const inHome = [".docker/run", ".docker/desktop", ".testcontainers.properties"].map((path) => join(homedir(), path));
  const signs = ["/var/run/docker.sock", join(runtimeDir, "docker.sock"), ...inHome];
  return Boolean(process.env.DOCKER_HOST) || signs.some((path) => existsSync(path));
}

// A bundler cannot follow a name that arrives as an argument, so testcontainers stays out of the published package.
function load(name: "testcontainers"): Promise<Testcontainers> {
  return import(name);
}

function unlessAborted<T>(work: Promise<T>, signal?: AbortSignal): Promise<T> {
  return new Promise((resolve, reject) => {
    const abort = () => reject(signal?.reason);
    if (signal?.aborted) abort();
    signal?.addEventListener("abort", abort);
    work.then(resolve, reject).finally(() => signal?.removeEventListener("abort", abort));
  });
}
