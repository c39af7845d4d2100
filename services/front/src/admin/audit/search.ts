/** The routes that search, follow and export audit events. */

import type { Readable } from "node:stream";
import { type AuditEvent, auditEvent, EVENT_KINDS, SEVERITIES } from "@headgate/audit";
import { pause } from "@headgate/common/backoff";
import { tenantPartition } from "@headgate/event-store";
import { type AuditFilter, EXPORT_FORMATS } from "@headgate/schemas";
import { z } from "zod";
import type { Front } from "../../front.ts";
import { refuseIfRevoked } from "../../http/authorization.ts";
import { beginLongPoll } from "../../http/long-polls.ts";
import { RequestLimiter } from "../../http/request-limiter.ts";
import { type Api, name, page, responses, spec, text, waitSeconds } from "../../http/schemas.ts";
import { limits } from "../../limits.ts";
import { accepted } from "../../refusal.ts";
import { streamPages, unpack } from "../queries.ts";
import { isInOrder, OUT_OF_ORDER, windowInQuery } from "../time-window.ts";
import { type AnswerOf, AUDIT, askAudit } from "./queries.ts";

/**
 * Each follower of a busy partition sends a query through the log this often. So a front allows few followers, and one
 * tenant may have half of them.
 */
const FOLLOW_INTERVAL_MS = 250;
const FOLLOWERS_MAX = 64;
const CONTENT_TYPES = { csv: "text/csv; charset=utf-8", jsonl: "application/x-ndjson" };

const filters = {
  ...windowInQuery,
  session_id: text(limits.sessionCharsMax).min(1).optional(),
  agent: name.optional(),
  tool: name.optional(),
  rule_id: name.optional(),
  action: name.optional(),
  kind: z.enum(EVENT_KINDS).exclude(["test"]).optional(),
  severity: z.enum(SEVERITIES).optional(),
  request_id: name.optional(),
  trace_id: z
    .string()
    .regex(/^[0-9a-f]{32}$/i, "must be 32 hex digits, the second part of a traceparent")
    .optional(),
};
const cursor = name.optional();
const found = { tenant_id: z.string(), events: z.array(auditEvent) };

const searchSpec = spec("Search decisions, approvals and admin actions, newest first.", "admin", {
  querystring: z
    .strictObject({
      ...filters,
      limit: page.shape.limit,
      before: cursor.describe("The `next` value of the previous page."),
    })
    .refine(isInOrder, OUT_OF_ORDER),
  response: responses(
    z.object({
      ...found,
      next: z.string().nullable().describe("The `before` value for the next page, or null on the last page."),
      latest: z.string().describe("Pass this as `after` to the follow route to get newer events."),
    }),
  ),
});

const followSpec = spec("Wait for audit events after a cursor, oldest first.", "admin", {
  querystring: z
    .strictObject({
      ...filters,
      limit: page.shape.limit,
      after: cursor.describe(
        "The previous response's `next`. Without it, the response comes at once and starts at `since` or now.",
      ),
      timeout: waitSeconds.default(25).describe("How many seconds to wait."),
    })
    .omit({ until: true }),
  response: responses(z.object({ ...found, next: z.string() })),
});

const file = z.custom<Readable>().meta({ type: "string", description: "If the export fails, the connection breaks." });
const exportSpec = spec("Export audit events, oldest first.", "admin", {
  querystring: z
    .strictObject({ ...filters, format: z.enum(EXPORT_FORMATS).default("jsonl") })
    .refine(isInOrder, OUT_OF_ORDER),
  response: {
    ...responses(file),
    200: {
      description: "The matching events, as CSV or JSON Lines.",
      content: { "text/csv": { schema: file }, [CONTENT_TYPES.jsonl]: { schema: file } },
    },
  },
});

function toFilter(query: z.infer<z.ZodObject<typeof filters>>): AuditFilter {
  return {
    sinceMs: query.since ?? null,
    untilMs: query.until ?? null,
    session: query.session_id ?? null,
    agent: query.agent ?? null,
    tool: query.tool ?? null,
    rule: query.rule_id ?? null,
    action: query.action ?? null,
    eventKind: query.kind ?? null,
    request: query.request_id ?? null,
    trace: query.trace_id?.toLowerCase() ?? null,
    severity: query.severity ?? null,
  };
}

export function auditSearchRoutes(api: Api, front: Front): void {
  const { stream, metrics } = front;
  const withFollowers = { ...front, longPolls: new RequestLimiter(FOLLOWERS_MAX, metrics) };

  async function unpackEvents(tenant: string, { lines }: AnswerOf<"AuditFound">): Promise<AuditEvent[]> {
    const all = (await unpack(front, tenant, lines)).toString().split("\n");
    return all.slice(0, -1).map((line) => JSON.parse(line));
  }

  /**
   * Waits for the decision log to grow, and returns false if `deadline` aborts first. Unlike a query, reading the log's
   * end writes nothing.
   */
  async function waitForGrowth(tenant: string, pastOffset: number, deadline: AbortSignal): Promise<boolean> {
    const { log } = stream.topics;
    const at = { topic: "decisions", partition: tenantPartition(log, tenant) } as const;
    for (;;) {
      await pause(FOLLOW_INTERVAL_MS, deadline);
      if (deadline.aborted) return false;
      if ((await log.bounds(at).catch(() => null))?.end !== pastOffset) return true;
    }
  }

  api.get(AUDIT, searchSpec, async ({ sender: { tenant }, query }) => {
    const asked = { filter: toFilter(query), cursor: query.before ?? null, limit: query.limit };
    const page = await askAudit(front, tenant, { kind: "SearchAudit", ...asked }, "AuditFound");
    return { tenant_id: tenant, events: await unpackEvents(tenant, page), next: page.next, latest: page.latest };
  });

  api.get(`${AUDIT}/follow`, followSpec, async (request, reply) => {
    const { sender, query } = request;
    const { tenant } = sender;
    const deadline = beginLongPoll(withFollowers, request, reply, query.timeout);
    const asked = { kind: "FollowAudit", filter: toFilter(query), limit: query.limit } as const;
    for (let cursor = query.after ?? null; ; ) {
      const page = await askAudit(front, tenant, { ...asked, cursor }, "AuditFound");
      const events = await unpackEvents(tenant, page);
      refuseIfRevoked(front, request);
      cursor = page.next ?? page.latest;
      const answer = { tenant_id: tenant, events, next: cursor };
      if (events.length > 0 || query.after === undefined) return answer;
      metrics.waits.inc();
      if (!(await waitForGrowth(tenant, page.endOffset, deadline).finally(() => metrics.waits.dec()))) return answer;
    }
  });

  api.get(`${AUDIT}/export`, { ...exportSpec, exposeHeadRoute: false }, async (request, reply) => {
    const { sender, query } = request;
    const { format, ...chosen } = query;
    const asked = { kind: "ExportAudit", filter: toFilter(query), format } as const;
    const fetchPage = (cursor: string | null) => askAudit(front, sender.tenant, { ...asked, cursor }, "AuditFound");

    // An error past the first page can only break the connection.
    const first = await fetchPage(null);
    const shown = (value: string | number) => (typeof value === "number" ? new Date(value).toISOString() : value);
    const detail = Object.entries(chosen)
      .map(([field, value]) => `${field}=${shown(value)}`)
      .join(", ");
    accepted(await stream.submit(sender, { kind: "ActionTaken", action: "audit.export", target: format, detail }));
    return reply
      .type(CONTENT_TYPES[format])
      .headers({ "cache-control": "no-store", "content-disposition": `attachment; filename="audit.${format}"` })
      .send(streamPages(front, request, first, fetchPage));
  });
}
