/** The formats in which sinks send audit events. */

import type { AuditEvent, Format } from "@headgate/audit";
import type { ServerInfo } from "../transports/transport.ts";
import { asimOf } from "./asim.ts";
import { ocsfOf } from "./ocsf.ts";

export { slackOf } from "./slack.ts";
export { syslogOf } from "./syslog.ts";
export { asimOf, ocsfOf };

/**
 * Turns an event into one or more JSON documents, in the format that a sink has chosen. Each has a stable id, so a
 * receiver can drop duplicates.
 */
export function documentsOf(format: Format, event: AuditEvent, server: ServerInfo): { id: string; body: object }[] {
  switch (format) {
    case "asim":
      return asimOf(event, server).map((body) => ({ id: body.EventOriginalUid, body }));
    case "ocsf":
      return ocsfOf(event, server).map((body) => ({ id: body.metadata.uid, body }));
    case "headgate":
      return [{ id: event.id, body: event }];
  }
}
