/** Formats an event as an RFC 5424 syslog message with a CEF body. Nothing that an agent chose goes in the header. */

import { type AuditEvent, type Severity, timeMsOf } from "@headgate/audit";
import type { ServerInfo } from "../transports/transport.ts";
import { cefOf } from "./cef.ts";

/** rsyslog makes a second record of whatever follows 8,096 bytes. */
const MESSAGE_BYTES_MAX = 7999;

const LOG_AUDIT_FACILITY = 13;
const LEVELS: Readonly<Record<Severity, number>> = { informational: 6, low: 5, medium: 4, high: 3 };
const HOSTNAME = /^[!-~]{1,255}$/;

/** Returns one message. It has no byte order mark, because CEF parsers look for `CEF:` at the start of the body. */
export function syslogOf(event: AuditEvent, { version }: ServerInfo, hostname: string): Buffer {
  const priority = LOG_AUDIT_FACILITY * 8 + LEVELS[event.severity];
  const time = new Date(timeMsOf(event)).toISOString();
  const header = `<${priority}>1 ${time} ${HOSTNAME.test(hostname) ? hostname : "-"} headgate - ${event.kind} - `;
  return Buffer.from(header + cefOf(event, version, MESSAGE_BYTES_MAX - header.length));
}
