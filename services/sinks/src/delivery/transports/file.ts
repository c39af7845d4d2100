/** The transport that appends JSON Lines to a file that the operator has named. */

import { type FileHandle, open } from "node:fs/promises";
import { dirname } from "node:path";
import type { SettingsOf } from "@headgate/audit";
import pLimit, { type LimitFunction } from "p-limit";
import { documentsOf } from "../formats/index.ts";
import { withDeadline } from "./deadline.ts";
import {
  codeOf,
  DELIVERED,
  type DeliveryResult,
  deferred,
  deferredByError,
  type ServerInfo,
  type Transport,
} from "./transport.ts";

const EVENTS_MAX = 1000;
const NEWLINE = 0x0a;

/**
 * One lock for each path. Sinks may share a file, and one must not mistake another's unfinished write for a torn line.
 */
const locks = new Map<string, LimitFunction>();

export function openFile(settings: SettingsOf<"file">, server: ServerInfo): Transport {
  async function write(lines: string, signal: AbortSignal): Promise<DeliveryResult> {
    const path = server.sinkFiles.get(settings.file);
    if (path === undefined) return deferred(`${settings.file} is not a name in the server's HEADGATE_SINK_FILES`);
    const lock = locks.get(path) ?? pLimit(1);
    locks.set(path, lock);
    try {
      await withDeadline(signal, () => lock(append, path, lines));
      return DELIVERED;
    } catch (error) {
      // The system's message contains the path, which only the operator should see.
      return deferred(`cannot write ${settings.file}: ${codeOf(error) ?? deferredByError(error).reason}`);
    }
  }

  return {
    eventsMax: EVENTS_MAX,
    async send(events, signal) {
      const documents = events.flatMap((event) => documentsOf(settings.format, event, server));
      const result = await write(documents.map(({ body }) => `${JSON.stringify(body)}\n`).join(""), signal);
      return events.map(() => result);
    },
    close: async () => {},
  };
}

/** Appends durably. It reopens the file each time, and so follows a log rotation without being told. */
async function append(path: string, lines: string): Promise<void> {
  const file = await open(path, "a+", 0o600);
  try {
    const before = await file.stat();
    if (!before.isFile()) throw new Error("it is not a regular file");
    const bytes = Buffer.from((await endsTorn(file, before.size)) ? `\n${lines}` : lines);
    // Use a single write, so that another process's lines cannot land in the middle of these.
    const { bytesWritten } = await file.write(bytes);
    if (bytesWritten < bytes.length) throw new Error("the disk took only a part");
    await file.datasync();
    if (before.size === 0) await syncFolder(dirname(path));
    if ((await file.stat()).nlink === 0) throw new Error("it was deleted meanwhile");
  } finally {
    await file.close();
  }
}

async function endsTorn(file: FileHandle, size: number): Promise<boolean> {
  if (size === 0) return false;
  const { bytesRead, buffer } = await file.read(Buffer.alloc(1), 0, 1, size - 1);
  return bytesRead === 1 && buffer[0] !== NEWLINE;
}

/** Syncs a folder, without which a new file in it may not survive a power cut. */
async function syncFolder(path: string): Promise<void> {
  const folder = await open(path, "r");
  await folder.sync().finally(() => folder.close());
}
