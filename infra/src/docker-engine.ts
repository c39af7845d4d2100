/** Finds a local Docker engine through testcontainers, and pulls images into it. */

import type { ContainerRuntimeClient } from "testcontainers";
import type { Progress } from "./server.ts";

type Testcontainers = typeof import("testcontainers");

const ANSWER_WAIT_MS = 3000;

/** Finds a Docker engine that runs on this machine, unless HEADGATE_DOCKER is `off`. */
export async function findEngine(signal?: AbortSignal): Promise<ContainerRuntimeClient | undefined> {
  if (process.env.HEADGATE_DOCKER === "off") return undefined;
  const testcontainers = await load("testcontainers").catch(() => undefined);
  if (!testcontainers) return undefined;

  const answer = unlessAborted(testcontainers.getContainerRuntimeClient(), AbortSignal.timeout(ANSWER_WAIT_MS));
  const engine = await answer.catch(() => undefined);
  signal?.throwIfAborted();
  // An engine on another host could neither mount our folder nor publish on our loopback.
  return engine && ["localhost", "127.0.0.1"].includes(engine.info.containerRuntime.host) ? engine : undefined;
}

/** Pulls an image, unless the engine already has it. */
export async function pullImage(engine: ContainerRuntimeClient, image: string, { say, signal }: Progress) {
  const name = (await load("testcontainers")).ImageName.fromString(image);
  if (await engine.image.exists(name)) return;
  say(`Pulling ${image} (first run only)`);
  await unlessAborted(engine.image.pull(name), signal);
  // A pull that breaks off half way still resolves, so check that the image is there.
  await engine.image.inspect(name);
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
