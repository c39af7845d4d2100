/** Chooses how a local server runs. A native process is tested, and a container has never been tried on a real engine. */
import { messageOf } from "@headgate/common/errors";
import type { ContainerRuntimeClient } from "testcontainers";
import { findEngine, pullImage } from "./docker-engine.ts";
import { type Progress, Unavailable } from "./server.ts";

/** The two ways to start one server. */
export type Starters<Server> = {
  readonly name: string;
  /** Whether this machine already has the program that `startNative` needs. */
  readonly isInstalled: boolean;
  /** Throws `Unavailable` if the program cannot be had. Any other error is the server's own. */
  startNative(): Promise<Server>;
  readonly image: string;
  startContainer(engine: ContainerRuntimeClient): Promise<Server>;
};

/**
 * Starts a server natively if its program is installed, and otherwise in a container. If the first way is not
 * available, it tries the other. If neither works, it throws `Unavailable` with what to install and both reasons.
 */
export async function startNativeOrContainer<Server>(starters: Starters<Server>, progress: Progress): Promise<Server> {
  const tryNative = () =>
    starters.startNative().catch((error: unknown) => {
      if (error instanceof Unavailable) return error;
      throw error;
    });
  const first = starters.isInstalled ? await tryNative() : null;
  if (first !== null && !(first instanceof Unavailable)) return first;

  let containerFailure = "";
  const engine = await findEngine(progress.signal);
  if (engine) {
    try {
      await pullImage(engine, starters.image, progress);
      return await starters.startContainer(engine);
    } catch (error) {
      progress.signal?.throwIfAborted();
      const reason = messageOf(error).replace(/\s+/g, " ").trim();
      if (first === null) progress.say(`${starters.name} failed in a container, so trying without Docker: ${reason}`);
      containerFailure = ` It also failed in a container: ${reason}`;
    }
  }

  const native = first ?? (await tryNative());
  if (native instanceof Unavailable) throw new Unavailable(native.message + containerFailure, { cause: native });
  return native;
}
