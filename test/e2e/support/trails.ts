import { randomBytes } from "node:crypto";
import { existsSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect } from "vitest";
import { SINKS } from "./http.ts";

const FORMATS = ["headgate", "asim", "ocsf"];

export const newTrace = () => `00-${randomBytes(16).toString("hex")}-${randomBytes(8).toString("hex")}-01`;

/** A file for each format, for a server's sinks to write. */
export function openTrails() {
  const folder = mkdtempSync(join(tmpdir(), "headgate-test-"));
  function read(format: string) {
    const text = existsSync(join(folder, format)) ? readFileSync(join(folder, format), "utf8") : "";
    return text
      .split("\n")
      .slice(0, -1)
      .map((line) => JSON.parse(line));
  }
  const poll = (look) => expect.poll(look, { timeout: 60_000 });

  return {
    settings: { HEADGATE_SINK_FILES: FORMATS.map((format) => `${format}=${join(folder, format)}`).join() },
    events: () => read("headgate"),
    async subscribe(admin) {
      for (const format of FORMATS)
        await admin.ok("PUT", `${SINKS}/${format}`, { settings: { type: "file", file: format, format } });
    },
    /** These events, each as "kind action", are all that have the trace, and they have it in every format. */
    async expectTraced(traceparent: string, expected: string[]) {
      const events = () => read("headgate").filter((event) => event.traceparent === traceparent);
      const named = () =>
        events().map(({ kind, action, degraded }) => `${kind} ${action}${degraded ? ", degraded" : ""}`);
      await poll(named).toStrictEqual(expected);

      const traceId = traceparent.split("-")[1];
      const wanted = new Set(events().map(({ id }) => `${id} ${traceId}`));
      const asim = () =>
        read("asim")
          .map(({ AdditionalFields }) => AdditionalFields)
          .filter((fields) => fields.traceparent === traceparent)
          .map(({ id, trace_id }) => `${id} ${trace_id}`);
      const ocsf = () =>
        read("ocsf")
          .filter(({ unmapped }) => unmapped.traceparent === traceparent)
          .map(({ metadata }) => `${metadata.original_event_uid} ${metadata.correlation_uid}`);
      await poll(() => [new Set(asim()), new Set(ocsf())]).toStrictEqual([wanted, wanted]);
    },
    remove: () => rmSync(folder, { recursive: true }),
  };
}
