/** Sends requests once each, and keeps what was asked, when, and what came back. */
import { Agent } from "undici";
import { traceparentOf } from "../checker/files.ts";
import type { Ask, Operation } from "../checker/history.ts";
import type { Service } from "./deployment.ts";

const PATIENCE_MS = 30_000;

export type Key = { key: string; key_id?: string };

export type Request = {
  method?: "GET" | "POST" | "PUT" | "DELETE";
  path: string;
  /** A function is given the operation's id. */
  body?: object | ((id: number) => object);
  key?: Key;
  headers?: Record<string, string>;
  /** Puts a 200 in the checker's words. */
  read?: (json) => Partial<Pick<Operation, "said" | "ending" | "counts">>;
};

export class Clients {
  readonly operations: Operation[] = [];
  readonly inFlight = new Set<Promise<unknown>>();
  decidedCalls = 0;
  readonly #fronts: readonly Service[];
  readonly #agent = new Agent({ headersTimeout: PATIENCE_MS, bodyTimeout: PATIENCE_MS });
  #count = 0;

  constructor(fronts: readonly Service[]) {
    this.#fronts = fronts;
  }

  /** To that front, or to the other while it is down. `json` is there only if the request succeeded. */
  send(tenant: string, side: number, ask: Ask, request: Request) {
    const sending = this.#send(tenant, side, ask, request).finally(() => this.inFlight.delete(sending));
    this.inFlight.add(sending);
    return sending;
  }

  close() {
    return this.#agent.destroy();
  }

  async #send(tenant: string, side: number, ask: Ask, request: Request) {
    const id = ++this.#count;
    const front = this.#fronts[(side + Number(!this.#fronts[side % 2].isServing)) % 2];
    const invokedAtMs = performance.now();
    const reply = await this.#exchange(front.url, id, request).catch(() => null);
    const times = { invokedAtMs, completedAtMs: performance.now() };
    const json = reply?.status === 200 ? reply.json : undefined;
    const ending = !reply ? "lost" : [429, 503].includes(reply.status) ? "refused" : "answered";
    const heard = json ? { said: "done", ...request.read?.(json) } : { said: String(reply?.status ?? "nothing") };
    const via = { keyId: request.key?.key_id, front: front.name };
    const operation: Operation = { ...ask, id, tenant, ...via, ...times, ending, ...heard };
    this.operations.push(operation);
    if (operation.kind === "call" && operation.ending === "answered") this.decidedCalls += 1;
    return { said: operation.said, json, headers: reply?.headers };
  }

  async #exchange(origin: string, id: number, { method = "POST", path, body, key, headers }: Request) {
    const response = await this.#agent.request({
      origin,
      method,
      path,
      headers: {
        traceparent: traceparentOf(id),
        ...(body && { "content-type": "application/json" }),
        ...(key && { "x-api-key": key.key }),
        ...headers,
      },
      body: body && JSON.stringify(typeof body === "function" ? body(id) : body),
    });
    const text = await response.body.text();
    // The gateway answers with one event.
    const isEvent = response.headers["content-type"]?.includes("text/event-stream");
    const json = JSON.parse(isEvent ? /^data: (.+)$/m.exec(text)[1] : text);
    return { status: response.statusCode, headers: response.headers, json };
  }
}
