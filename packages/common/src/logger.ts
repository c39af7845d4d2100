/** The logger of a server, and of its worker threads. */

import type { EventEmitter } from "node:events";
import { type Logger, pino } from "pino";
import { printableLines } from "./terminal.ts";

/** The most output that is buffered while it cannot be written. */
const UNWRITTEN_BYTES_MAX = 1024 * 1024;

/** Opens a logger that escapes invisible characters, since a line may quote text that an agent or a receiver chose. */
export function openLogger(level: string, fd: number): Logger {
  const destination = pino.destination({ fd, sync: true, maxLength: UNWRITTEN_BYTES_MAX });
  // The output may be a file on a full disk, and that must not stop the server.
  const events: EventEmitter = destination;
  events.removeAllListeners("error").on("error", () => {});
  return pino({ level, hooks: { streamWrite: printableLines } }, destination);
}
