/** File locks that the kernel releases when their owners have ended. */

import { spawn } from "node:child_process";
import { once } from "node:events";
import { constants, type FileHandle, open } from "node:fs/promises";
import { setTimeout as sleep } from "node:timers/promises";
import { hasCode } from "@headgate/common/errors";
import { type Progress, Unavailable } from "./server.ts";

const RETRY_MS = 100;
const MACOS_O_EXLOCK = 0x20;

/**
 * Takes the kernel's lock on a file, or gives undefined after `waitMs`. The lock lasts until the handle and every
 * copy that a child inherited are closed, so it outlives a killed parent exactly as long as the server does, and
 * can never be stale.
 */
export async function lock(
  path: string,
  { waitMs, waitingLine, say, signal }: Progress & { waitMs: number; waitingLine: string },
): Promise<FileHandle | undefined> {
  const deadlineMs = performance.now() + waitMs;
  for (let attempt = 0; performance.now() < deadlineMs; attempt++) {
    signal?.throwIfAborted();
    const file = await (process.platform === "darwin" ? tryOpenLocked(path) : tryFlock(path));
    if (file) return file;
    if (attempt === 0) say(waitingLine);
    await sleep(RETRY_MS);
  }
  return undefined;
}

// Node has no flock call. The command locks the open file that it inherits, and that lock stays with our handle.
async function tryFlock(path: string): Promise<FileHandle | undefined> {
  const file = await open(path, "a");
  const flock = spawn("flock", ["-n", "3"], { stdio: ["ignore", "ignore", "ignore", file.fd] });
  const ran = await once(flock, "exit").then(
    () => true,
    () => false,
  );
  if (ran && flock.exitCode === 0) return file;
  await file.close();
  if (!ran) throw new Unavailable("Local servers need the flock command: install util-linux, or on Windows use WSL.");
  return undefined;
}

async function tryOpenLocked(path: string): Promise<FileHandle | undefined> {
  try {
    return await open(path, constants.O_CREAT | constants.O_WRONLY | constants.O_NONBLOCK | MACOS_O_EXLOCK);
  } catch (error) {
    if (hasCode(error, "EAGAIN")) return undefined;
    throw error;
  }
}
