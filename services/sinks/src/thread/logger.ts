/** The worker thread's logger, which must write as the main thread's does. */

import type { EventEmitter } from "node:events";
import { printableLines } from "@headgate/common/terminal";
import { type Logger, pino } from "pino";

/** The most output that is buffered while it cannot be written. */
const UNWRITTEN_BYTES_MAX = 1024 * 1024;

/** Opens a logger that escapes invisible characters, since a line may quote text that an agent or a receiver chose. */
export function openLogger(level: string, fd: number): Logger {
  const destination = pino.destination({ fd, sync: true, maxLength: UNWRITTEN_BYTES_MAX });
  // The output may be a file on a full disk, and that must not stop the deliveries.
  const events: EventEmitter = destination;
  events.removeAllListeners("error").on("error", () => {});
  return pino({ level, hooks: { streamWrite: printableLines } }, destination).child({ service: "sinks" });
}
