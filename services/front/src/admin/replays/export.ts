/** The route that exports a tenant's history as a trace, which can be replayed offline. */

import type { Readable } from "node:stream";
import type { ExportCursor } from "@headgate/schemas";
import { z } from "zod";
import type { Front } from "../../front.ts";
import { type Api, FLOW_CONTROL, responses, spec } from "../../http/schemas.ts";
import { accepted } from "../../refusal.ts";
import { ask, streamPages } from "../queries.ts";
import { isInOrder, OUT_OF_ORDER, windowInQuery } from "../time-window.ts";

const JSON_LINES = "application/x-ndjson";

const lines = z.custom<Readable>().meta({ type: "string", description: "A complete trace has an `end` line." });
const exportSpec = spec("Export the history as JSON Lines. It includes the calls' arguments, unencrypted.", "admin", {
  querystring: z.strictObject(windowInQuery).refine(isInOrder, OUT_OF_ORDER),
  response: {
    ...responses(lines),
    200: { description: "A trace that can be replayed.", content: { [JSON_LINES]: { schema: lines } } },
  },
});

export function historyRoutes(api: Api, front: Front): void {
  const { stream } = front;

  api.get(`${FLOW_CONTROL}/history`, { ...exportSpec, exposeHeadRoute: false }, async (request, reply) => {
    const { sender, query } = request;
    const window = { sinceMs: query.since ?? null, untilMs: query.until ?? null };
    const fetchPage = (cursor: ExportCursor | null) =>
      ask(front, sender.tenant, { kind: "ExportHistory", ...window, cursor }, "HistoryFound");

    const described = `from ${timeOr(window.sinceMs, "the start")} until ${timeOr(window.untilMs, "now")}`;
    accepted(
      await stream.submit(sender, { kind: "ActionTaken", action: "history.export", target: described, detail: "" }),
    );
    const body = streamPages(front, request, await fetchPage(null), fetchPage);
    return reply.type(JSON_LINES).header("cache-control", "no-store").send(body);
  });
}

function timeOr(atMs: number | null, otherwise: string): string {
  return atMs === null ? otherwise : new Date(atMs).toISOString();
}
