/** Turns an event into JSON documents, in the format that a sink has chosen. */

import type { AuditEvent, Format } from "@headgate/audit";
import type { ServerInfo } from "../transports/transport.ts";
import { asimOf } from "./asim.ts";
import { ocsfOf } from "./ocsf.ts";

/** Returns at least one document. Each has a stable id, so a receiver can drop duplicates. */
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
