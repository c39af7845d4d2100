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
 * Uses testcontainers' client, not its GenericContainer: that publishes ports on every interface, as does its reaper,
 * which also spares a dead process's containers if another starts within ten seconds.
 */
export function dockerLauncher(
  engine: ContainerRuntimeClient,
  { image, command, port }: { image: string; command: readonly string[]; port: number },
): Launcher {
  return async ({ folder }) => {
    // A container cannot inherit the folder's lock. We hold it, so whatever still runs on the folder has lost its parent.
    const orphan = await engine.container.fetchByLabel(FOLDER_LABEL, folder);
    if (orphan) await end(orphan);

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
      return { how: "docker", exited, stop: () => end(container) };
    } catch (error) {
      await container.remove({ force: true, v: true }).catch(ignoreGone);
      throw error;
    }
  };
}

async function end(container: Container): Promise<void> {
  await container.stop({ t: STOP_GRACE_SECONDS }).catch(ignoreGone);
  await container.remove({ force: true, v: true }).catch(ignoreGone);
}

// The engine's answers for a container that has stopped, has been removed, and is being removed.
function ignoreGone(error: unknown): void {
  const status = error instanceof Error && "statusCode" in error ? error.statusCode : undefined;
  if (status !== 304 && status !== 404 && status !== 409) throw error;
}

/** The container's user whose files are ours on the host. Under a rootless engine that is its root. */
async function folderOwner(engine: ContainerRuntimeClient): Promise<string> {
  const info: { SecurityOptions?: string[] } = await engine.container.dockerode.info();
  const { uid, gid } = userInfo();
  return info.SecurityOptions?.includes("name=rootless") ? "0:0" : `${uid}:${gid}`;
}
