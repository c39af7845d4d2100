import { existsSync } from "node:fs";
import { mkdir, rename, rm } from "node:fs/promises";
import { dirname, resolve } from "node:path";
import envPaths from "env-paths";
import { lock } from "./lock.ts";
import type { Progress } from "./server.ts";

const OTHER_DOWNLOAD_WAIT_MS = 30 * 60_000;

function cachePath(name: string): string {
  return resolve(process.env.HEADGATE_CACHE_DIR || envPaths("headgate", { suffix: "" }).cache, name);
}

/** Gives a folder of the cache, filled once. It appears by a rename, so one that exists is whole. */
export async function cached(name: string, progress: Progress, fill: (folder: string) => Promise<void>) {
  const folder = cachePath(name);
  if (existsSync(folder)) return folder;

  await mkdir(dirname(folder), { recursive: true });
  const waitingLine = `Waiting for another process to fetch ${name}`;
  const held = await lock(`${folder}.lock`, { ...progress, waitMs: OTHER_DOWNLOAD_WAIT_MS, waitingLine });
  if (!held) throw new Error(`Another process is still fetching ${folder}`);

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
    await discardPartial().finally(() => held.close());
  }
}
