import {
  type McpSubscription,
  ProtocolError,
  ProtocolErrorCode,
  type Request,
  type Result,
} from "@modelcontextprotocol/client";
import { gatewayLimits } from "./limits.ts";
import type { Link } from "./link.ts";

const RENEWAL_MS_MAX = 5000;

/** What a client wants to hear of. An older upstream is asked for each resource, and a newer one for a stream. */
export class Subscriptions {
  readonly #uris = new Set<string>();
  #wantsLists = false;
  #stream: McpSubscription | null = null;

  has(uri: string): boolean {
    return this.#uris.has(uri);
  }

  /** `send` passes the client's own subscribe or unsubscribe request on. */
  async change(link: Link, { method, params }: Request, send: () => Promise<Result>): Promise<Result> {
    const uri = String(params?.uri);
    const isAdding = method === "resources/subscribe";
    if (isAdding && !this.#uris.has(uri) && this.#uris.size >= gatewayLimits.watchedResourcesMax) {
      throw new ProtocolError(
        ProtocolErrorCode.InvalidRequest,
        `At most ${gatewayLimits.watchedResourcesMax} resources can be watched`,
      );
    }
    const result = link.isModern ? {} : await send();
    if (isAdding) this.#uris.add(uri);
    else this.#uris.delete(uri);
    if (link.isModern) await this.#listen(link);
    return result;
  }

  /** An older upstream tells of changed lists unasked. */
  async watchLists(link: Link): Promise<void> {
    if (this.#wantsLists) return;
    this.#wantsLists = true;
    if (link.isModern) await this.#listen(link).catch(() => {});
  }

  /** For a new link. An upstream that will not take them again can still answer calls. */
  async renew(link: Link): Promise<void> {
    const subscribe = (uri: string) => link.client.subscribeResource({ uri }, { timeout: RENEWAL_MS_MAX });
    await Promise.allSettled(link.isModern ? [this.#listen(link)] : Array.from(this.#uris, subscribe));
  }

  async #listen({ client }: Link): Promise<void> {
    const wants = this.#wantsLists;
    const filter = {
      toolsListChanged: wants,
      promptsListChanged: wants,
      resourcesListChanged: wants,
      resourceSubscriptions: [...this.#uris],
    };
    const stream = wants || this.#uris.size > 0 ? await client.listen(filter, { timeout: RENEWAL_MS_MAX }) : null;
    const earlier = this.#stream;
    this.#stream = stream;
    await earlier?.close();
  }
}
