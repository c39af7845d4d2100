/** Sends queries to the other services, and reads their replies. */

import { pause } from "@headgate/common/backoff";
import { EventIds, type Topics, tenantPartition } from "@headgate/event-store";
import type { Appender } from "@headgate/log";
import { type QueryBody, type QueryReply, type ReplyBody, tenantKey, Undecodable } from "@headgate/schemas";
import type { Logger } from "pino";
import { PendingReplies } from "./pending-replies.ts";

const REPLIES = { topic: "replies", partition: 0 } as const;
const RETRY_MS = 250;

/**
 * Queries the service that has a projection, such as the audit index. Queries go through the log, so a front needs no
 * service's address.
 */
export class Queries {
  readonly #topics: Topics;
  readonly #appender: Appender;
  readonly #pending = new PendingReplies<QueryReply>();
  readonly #ids = new EventIds<"queries">();
  #isListening = false;

  constructor(topics: Topics, appender: Appender) {
    this.#topics = topics;
    this.#appender = appender;
  }

  /** Whether `listen` has started. Before that, a reply could be missed. */
  get isListening(): boolean {
    return this.#isListening;
  }

  /** Sends a query and gives its reply, or null if none came in time. */
  async ask(tenant: string, body: QueryBody, timeoutMs: number): Promise<ReplyBody | null> {
    const { log, codecs } = this.#topics;
    const id = this.#ids.next(tenant, "queries");
    const record = { key: tenantKey(tenant), value: codecs.queries.encode({ tenant, id, body }) };
    const wait = this.#pending.expect(id, timeoutMs);
    this.#appender.append({ topic: "queries", partition: tenantPartition(log, tenant) }, record, wait).catch(() => {});
    return (await wait.answer)?.body ?? null;
  }

  /** Follows the `replies` topic until the signal aborts. */
  async listen(signal: AbortSignal, logger: Logger): Promise<void> {
    const { log, codecs } = this.#topics;
    while (!signal.aborted) {
      try {
        const { end: from } = await log.bounds(REPLIES);
        this.#isListening = true;
        for await (const { records } of log.read(REPLIES, { from, signal })) {
          if (this.#pending.isIdle) continue;
          for (const [, reply] of await codecs.replies.decodeAll(records)) {
            if (!(reply instanceof Undecodable)) this.#pending.deliver(reply);
          }
        }
      } catch (err) {
        if (!signal.aborted) logger.error({ err }, "cannot follow the replies");
        await pause(RETRY_MS, signal);
      }
    }
  }
}
