/** RFC 5424. Nothing that an agent chose goes in its header. */
import type { AuditEvent, Severity } from "@headgate/audit";
import type { Surroundings } from "../transports/port.ts";
import { cefOf } from "./cef.ts";
import { timeMsOf } from "./meaning.ts";

/** rsyslog makes a second record of whatever follows 8,096 bytes. */
const MESSAGE_BYTES_MAX = 7999;

const LOG_AUDIT_FACILITY = 13;
const LEVELS: Readonly<Record<Severity, number>> = { informational: 6, low: 5, medium: 4, high: 3 };
const HOSTNAME = /^[!-~]{1,255}$/;

/** It has no byte order mark, as CEF readers look for `CEF:` at the start of the message. */
export function syslogOf(event: AuditEvent, { version }: Surroundings, hostname: string): Buffer {
  const priority = LOG_AUDIT_FACILITY * 8 + LEVELS[event.severity];
  const time = new Date(timeMsOf(event)).toISOString();
  const header = `<${priority}>1 ${time} ${HOSTNAME.test(hostname) ? hostname : "-"} headgate - ${event.kind} - `;
  return Buffer.from(header + cefOf(event, version, MESSAGE_BYTES_MAX - header.length));
}
