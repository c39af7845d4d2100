/** Answers the queries that fronts send through the log. */

import { clock } from "@headgate/clock";
import type { Appender, Claim, Partition } from "@headgate/log";
import {
  QUERY_SERVICES,
  type Query,
  type QueryBody,
  type QueryFor,
  type QueryService,
  type ReplyBody,
  tenantKey,
  Undecodable,
} from "@headgate/schemas";
import type { Logger } from "pino";
import { deadLetter } from "./dead-letters.ts";
import type { Topics } from "./decisions.ts";

const QUERIES_AT_ONCE_MAX = 32;
/** No front waits longer than this. */
const QUERY_MS_MAX = 75_000;

/** What a service needs in order to answer queries. */
export type QueryParts = Topics & {
  readonly appender: Appender;
  readonly logger: Logger;
  readonly signal: AbortSignal;
};

/** Answers one service's queries on a partition, several at a time. An answer that is given twice does no harm. */
export async function answerQueries<Service extends QueryService>(
  parts: QueryParts,
  claim: Claim,
  service: Service,
  replyTo: (tenant: string, body: QueryFor<Service>) => Promise<ReplyBody>,
): Promise<void> {
  const { log, codecs, signal } = parts;
  const isOwn = (body: QueryBody): body is QueryFor<Service> => QUERY_SERVICES[body.kind] === service;
  const at: Partition = { topic: "queries", partition: claim.partition };
  const { start, end } = await log.bounds(at);
  const from = Math.max(start, (await claim.committed()) ?? start);
  const answering = new Set<Promise<unknown>>();
  try {
    for await (const { records, nextOffset } of log.read(at, { from, signal })) {
      // Only a backlog is judged by its age, and never its newest query, as the broker's clock may differ from ours.
      const awaited = records.filter(
        ({ offset, appendedAtMs }) => offset >= end - 1 || clock.nowMs() - appendedAtMs < QUERY_MS_MAX,
      );
      for (const [record, query] of await codecs.queries.decodeAll(awaited)) {
        if (query instanceof Undecodable) {
          await deadLetter(parts, at, record, query.reason);
        } else if (isOwn(query.body)) {
          const reply = replyTo(query.tenant, query.body);
          const answered: Promise<unknown> = answer(parts, query, reply).finally(() => answering.delete(answered));
          if (answering.add(answered).size >= QUERIES_AT_ONCE_MAX) await Promise.race(answering);
        }
      }
      claim.commit(nextOffset);
    }
  } finally {
    await Promise.all(answering);
  }
}

async function answer(parts: QueryParts, query: Query, reply: Promise<ReplyBody>): Promise<void> {
  const { appender, codecs, logger, signal } = parts;
  const report = (err: unknown): ReplyBody => {
    if (!signal.aborted) logger.error({ err, tenant: query.tenant }, "a query could not be answered");
    return { kind: "QueryFailed" };
  };
  const body = await reply.catch(report);
  const record = { key: tenantKey(query.tenant), value: codecs.replies.encode({ cause: query.id, body }) };
  await appender.append({ topic: "replies", partition: 0 }, record, signal).catch(report);
}
