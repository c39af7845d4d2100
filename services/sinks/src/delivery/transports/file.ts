import { type FileHandle, open } from "node:fs/promises";
import { dirname } from "node:path";
import type { SettingsOf } from "@headgate/audit";
import pLimit, { type LimitFunction } from "p-limit";
import { documentsOf } from "../formats/index.ts";
import { withDeadline } from "./deadline.ts";
import { codeOf, DELIVERED, deferred, failed } from "./fates.ts";
import type { Fate, Surroundings, Transport } from "./port.ts";

const EVENTS_MAX = 1000;
const NEWLINE = 0x0a;

/** Sinks may share a file, and one must not take another's unfinished write for a torn line. */
const turns = new Map<string, LimitFunction>();

export function openFile(settings: SettingsOf<"file">, surroundings: Surroundings): Transport {
  async function write(lines: string, signal: AbortSignal): Promise<Fate> {
    const path = surroundings.sinkFiles.get(settings.file);
    if (path === undefined) return deferred(`${settings.file} is not a name in the server's HEADGATE_SINK_FILES`);
    const turn = turns.get(path) ?? pLimit(1);
    turns.set(path, turn);
    try {
      await withDeadline(signal, () => turn(append, path, lines));
      return DELIVERED;
    } catch (error) {
      // The system's message holds the path, which is the operator's to know.
      return deferred(`cannot write ${settings.file}: ${codeOf(error) ?? failed(error).reason}`);
    }
  }

  return {
    eventsMax: EVENTS_MAX,
    async send(events, signal) {
      const documents = events.flatMap((event) => documentsOf(settings.format, event, surroundings));
      const fate = await write(documents.map(({ body }) => `${JSON.stringify(body)}\n`).join(""), signal);
      return events.map(() => fate);
    },
    close: async () => {},
  };
}

/** Opens the file anew each time, and so follows a rotation without being told. */
async function append(path: string, lines: string): Promise<void> {
  const file = await open(path, "a+", 0o600);
  try {
    const before = await file.stat();
    if (!before.isFile()) throw new Error("it is not a regular file");
    const bytes = Buffer.from((await endsTorn(file, before.size)) ? `\n${lines}` : lines);
    // One write, so that another process's lines cannot land in the middle of ours.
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

/** A new file outlives a power cut only once its folder does. */
async function syncFolder(path: string): Promise<void> {
  const folder = await open(path, "r");
  await folder.sync().finally(() => folder.close());
}
