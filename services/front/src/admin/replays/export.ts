import { Readable } from "node:stream";
import type { ExportCursor, ReplyOf } from "@headgate/schemas";
import { z } from "zod";
import { refuseIfRevoked } from "../../http/authorization.ts";
import { type Api, answers, FLOW_CONTROL } from "../../http/schemas.ts";
import type { Front } from "../../parts.ts";
import { accepted } from "../../refusal.ts";
import { ask } from "../queries.ts";
import { isInOrder, OUT_OF_ORDER, unpacked, windowInQuery } from "./schemas.ts";

const JSON_LINES = "application/x-ndjson";

const lines = z.custom<Readable>().meta({ type: "string", description: "It is whole only if it has its `end` line" });
const schema = {
  summary: "The history as JSON Lines, with the calls' arguments in clear",
  querystring: z.strictObject(windowInQuery).refine(isInOrder, OUT_OF_ORDER),
  response: { ...answers(lines), 200: { description: "A trace", content: { [JSON_LINES]: { schema: lines } } } },
};

export function historyRoutes(api: Api, front: Front): void {
  const { stream, stopping } = front;

  api.get(
    `${FLOW_CONTROL}/history`,
    { schema, config: { access: "admin" }, exposeHeadRoute: false },
    async (request, reply) => {
      const { sender, query } = request;
      const window = { sinceMs: query.since ?? null, untilMs: query.until ?? null };
      const pageAt = (cursor: ExportCursor | null) =>
        ask(front, sender.tenant, { kind: "ExportHistory", ...window, cursor }, "HistoryFound");

      // An error past the first page can only break the connection.
      async function* pagesFrom(first: ReplyOf<"HistoryFound">): AsyncGenerator<Buffer> {
        for (let page = first; ; page = await pageAt(page.next)) {
          stopping.throwIfAborted();
          refuseIfRevoked(front, request);
          yield await unpacked(front, sender.tenant, page.lines);
          if (!page.next) return;
        }
      }

      const described = `from ${timeOr(window.sinceMs, "the start")} until ${timeOr(window.untilMs, "now")}`;
      accepted(
        await stream.submit(sender, { kind: "ActionTaken", action: "history.export", target: described, detail: "" }),
      );
      const body = Readable.from(pagesFrom(await pageAt(null)), { objectMode: false });
      return reply.type(JSON_LINES).header("cache-control", "no-store").send(body);
    },
  );
}

function timeOr(atMs: number | null, otherwise: string): string {
  return atMs === null ? otherwise : new Date(atMs).toISOString();
}
