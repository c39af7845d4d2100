/** A cache of downloads, outside the checkout, that several processes can share. */

import { existsSync } from "node:fs";
import { mkdir, rename, rm } from "node:fs/promises";
import { dirname, resolve } from "node:path";
import envPaths from "env-paths";
import { lock } from "./lock.ts";
import type { Progress } from "./server.ts";

const OTHER_DOWNLOAD_WAIT_MS = 30 * 60_000;

/** The path of a folder in the cache, whether or not it exists yet. */
export function cachePath(name: string): string {
  return resolve(process.env.HEADGATE_CACHE_DIR || envPaths("headgate", { suffix: "" }).cache, name);
}

/**
 * Gives the path of a folder in the cache, and calls `fill` if it does not exist yet. The folder is filled under
 * another name and then renamed, so one that exists is complete.
 */
export async function cached(name: string, progress: Progress, fill: (folder: string) => Promise<void>) {
  const folder = cachePath(name);
  if (existsSync(folder)) return folder;

  await mkdir(dirname(folder), { recursive: true });
  const waitingLine = `Waiting for another process to fetch ${name}`;
  const lockFile = await lock(`${folder}.lock`, { ...progress, waitMs: OTHER_DOWNLOAD_WAIT_MS, waitingLine });
  if (!lockFile) throw new Error(`Another process is still fetching ${folder}`);

  const partial = `${folder}.partial`;
  const discardPartial = () => rm(partial, { recursive: true, force: true, maxRetries: 3 });
  try {
    if (existsSync(folder)) return folder;
    await discardPartial();
    await mkdir(partial);
    await fill(partial);
    await rename(partial, folder);
    return folder;
  } finally {
    await discardPartial().finally(() => lockFile.close());
  }
}
