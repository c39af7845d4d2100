/** Runs a local server in a container. */

import { userInfo } from "node:os";
import type { ContainerRuntimeClient } from "testcontainers";
import type { Launcher } from "./launch.ts";
import { STOP_GRACE_SECONDS, withLifeline } from "./lifeline.ts";
import { LOOPBACK } from "./server.ts";

/** Where a server listens inside its container. The port is published on the host's loopback alone. */
export const CONTAINER_BIND_HOST = "0.0.0.0";

const FOLDER_LABEL = "headgate.folder";
const MOUNT_PATH = "/headgate";

type Container = ReturnType<ContainerRuntimeClient["container"]["getById"]>;

/**
 * Makes a launcher that runs a command in a container. It uses testcontainers' client, and not its GenericContainer,
 * which publishes ports on every interface. So does its reaper, which also leaves a dead process's containers running
 * if another process starts within ten seconds.
 */
export function dockerLauncher(
  engine: ContainerRuntimeClient,
  { image, command, port }: { image: string; command: readonly string[]; port: number },
): Launcher {
  return async ({ folder }) => {
    // A container cannot inherit the folder's lock. This process has the lock, so any container that still runs on the
    // folder is an orphan.
    const orphan = await engine.container.fetchByLabel(FOLDER_LABEL, folder);
    if (orphan) await removeContainer(orphan);

    const container = await engine.container.create({
      Image: image,
      Entrypoint: ["/bin/sh"],
      Cmd: withLifeline(command),
      WorkingDir: MOUNT_PATH,
      User: await folderOwner(engine),
      Labels: { [FOLDER_LABEL]: folder },
      // The engine closes the container's standard input when our attachment ends.
      OpenStdin: true,
      AttachStdin: true,
      StdinOnce: true,
      ExposedPorts: { [`${port}/tcp`]: {} },
      HostConfig: {
        AutoRemove: true,
        Binds: [`${folder}:${MOUNT_PATH}:z`],
        PortBindings: { [`${port}/tcp`]: [{ HostIp: LOOPBACK, HostPort: String(port) }] },
      },
    });
    try {
      const lifeline = await container.attach({ hijack: true, stream: true, stdin: true, stdout: true });
      const exited = new Promise<void>((resolve) => lifeline.on("close", () => resolve()).on("error", () => resolve()));
      lifeline.resume();
      await container.start();
      return { how: "docker", exited, stop: () => removeContainer(container) };
    } catch (error) {
      await container.remove({ force: true, v: true }).catch(ignoreGone);
      throw error;
    }
  };
}

async function removeContainer(container: Container): Promise<void> {
  await container.stop({ t: STOP_GRACE_SECONDS }).catch(ignoreGone);
  await container.remove({ force: true, v: true }).catch(ignoreGone);
}

// The engine gives these statuses for a container that has stopped, has been removed, or is being removed.
function ignoreGone(error: unknown): void {
  const status = error instanceof Error && "statusCode" in error ? error.statusCode : undefined;
  if (status !== 304 && status !== 404 && status !== 409) throw error;
}

/**
 * The user to run the container as, so that its files belong to us on the host. Under a rootless engine that is the
 * container's root.
 */
async function folderOwner(engine: ContainerRuntimeClient): Promise<string> {
  const info: { SecurityOptions?: string[] } = await engine.container.dockerode.info();
  const { uid, gid } = userInfo();
  return info.SecurityOptions?.includes("name=rootless") ? "0:0" : `${uid}:${gid}`;
}
