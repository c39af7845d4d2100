import type { AuditEvent, Format } from "@headgate/audit";
import type { Surroundings } from "../transports/port.ts";
import { asimOf } from "./asim.ts";
import { ocsfOf } from "./ocsf.ts";

/** At least one. A receiver may drop a document whose id it has seen. */
export function documentsOf(
  format: Format,
  event: AuditEvent,
  surroundings: Surroundings,
): { id: string; body: object }[] {
  switch (format) {
    case "asim":
      return asimOf(event, surroundings).map((body) => ({ id: body.EventOriginalUid, body }));
    case "ocsf":
      return ocsfOf(event, surroundings).map((body) => ({ id: body.metadata.uid, body }));
    case "headgate":
      return [{ id: event.id, body: event }];
  }
}
