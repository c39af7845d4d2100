import { randomUUID } from "node:crypto";
import {
  CLIENT_CAPABILITIES_META_KEY,
  type ClientCapabilities,
  isInitializeRequest,
  isSpecType,
} from "@modelcontextprotocol/server";
import { LRUCache } from "lru-cache";
import { stringify } from "safe-stable-stringify";
import { z } from "zod";
import type { Caller } from "../../firewall/caller.ts";
import type { Front } from "../../parts.ts";
import { Refusal } from "../../refusal.ts";
import type { Upstream } from "../../upstreams/schemas.ts";
import { Conversation } from "./conversation.ts";
import { sessionDoor, statelessDoor } from "./doors.ts";
import { type Entry, Pool } from "./pool.ts";

const SESSION_ID = /^hg-[0-9a-f-]{36}$/;
const ENDED_SESSIONS_KEPT = 10_000;

const Envelope = z.object({
  params: z.object({ _meta: z.object({ [CLIENT_CAPABILITIES_META_KEY]: z.unknown().nonoptional() }) }),
});

/** Finds the conversation that a request belongs to. An MCP session id picks among the caller's own, and no more. */
export class Gateway {
  readonly pool: Pool;
  readonly #front: Front;
  readonly #ended = new LRUCache<string, true>({ max: ENDED_SESSIONS_KEPT });

  constructor(front: Front) {
    this.#front = front;
    this.pool = new Pool(front);
  }

  entryFor(caller: Caller, upstream: Upstream, sessionId: string | undefined, body: unknown): Entry {
    const keyOf = (...rest: unknown[]): string =>
      stringify([caller.session, caller.agent, caller.run?.run.id, ...rest]);
    const find = (key: string): Entry | undefined => this.pool.find(caller.sender.tenant, upstream.route, key);
    const begin = (declared: ClientCapabilities, isModern: boolean) =>
      new Conversation(this.#front, upstream, caller, declared, isModern);

    const envelope = Envelope.safeParse(body).data?.params._meta;
    if (!envelope && isInitializeRequest(body)) {
      const [id, conversation] = [`hg-${randomUUID()}`, begin(body.params.capabilities, false)];
      const end = (): void => {
        this.#ended.set(id, true);
        this.pool.remove(entry);
      };
      const entry: Entry = this.pool.add(keyOf(id), conversation, () => sessionDoor(conversation, id, end));
      return entry;
    }
    if (!envelope && sessionId !== undefined) {
      if (!SESSION_ID.test(sessionId) || this.#ended.has(sessionId)) throw new Refusal(404, "Session not found");
      const session = find(keyOf(sessionId));
      if (session) return session;
    }
    const claimed = envelope?.[CLIENT_CAPABILITIES_META_KEY];
    const { sampling, elicitation, roots } = isSpecType.ClientCapabilities(claimed) ? claimed : {};
    const key = keyOf(envelope !== undefined, sampling, elicitation, roots);
    const known = find(key);
    if (known) return known;
    const conversation = begin(JSON.parse(JSON.stringify({ sampling, elicitation, roots })), envelope !== undefined);
    return this.pool.add(key, conversation, async () => statelessDoor(conversation));
  }
}
