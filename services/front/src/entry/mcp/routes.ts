/** The MCP gateway's HTTP route. It identifies the caller, and hands the request to that caller's conversation. */

import { setMaxListeners } from "node:events";
import { toNodeHandler } from "@modelcontextprotocol/node";
import type { FastifyError, FastifyReply, FastifyRequest } from "fastify";
import { LRUCache } from "lru-cache";
import { z } from "zod";
import { type Caller, type InspectedRun, resolveCaller } from "../../firewall/caller.ts";
import { refuseIfInactive } from "../../firewall/permissions.ts";
import type { Front } from "../../front.ts";
import { errorHandler } from "../../http/errors.ts";
import { headerOf } from "../../http/headers.ts";
import type { Api } from "../../http/schemas.ts";
import { BadRunToken, Refusal } from "../../refusal.ts";
import { reachableUpstream } from "../../upstreams/lookup.ts";
import { UpstreamFailure } from "./failures.ts";
import { subscribeUpstream } from "./listening.ts";
import { ConversationPool } from "./pool.ts";
import { isJudged } from "./requests.ts";
import { toAuthInfo } from "./server.ts";

const DEFAULT_AGENT = "mcp-agent";
const RUNS_CACHED_MAX = 10_000;
const RPC_CODES: Readonly<Record<number, number>> = {
  400: -32_700,
  401: -32_001,
  403: -32_001,
  404: -32_004,
  422: -32_600,
};
const Message = z.object({ id: z.union([z.string(), z.number()]).optional(), method: z.string() });

const schema = {
  // MCP has its own specification.
  hide: true,
  params: z.object({ route: z.string() }),
};

/** Adds `/gateway/:route/mcp`. */
export function gatewayRoutes(api: Api, front: Front): void {
  const pool = new ConversationPool(front);
  api.addHook("onClose", () => pool.close());
  /**
   * A cache of runs, used for calls only. The fields that are read from it never change, and the decider checks the run
   * with each call.
   */
  const knownRuns = new LRUCache<string, InspectedRun>({ max: RUNS_CACHED_MAX });

  /** The session comes from the credential alone, so a client cannot shed it by reconnecting. */
  async function identifyCaller(request: FastifyRequest, isCall: boolean): Promise<Caller> {
    const cachedRun = isCall && request.runProof ? knownRuns.get(request.runProof.digest) : undefined;
    const claims = { defaultAgent: DEFAULT_AGENT, usesKeySession: true, deciderChecksAgent: true, cachedRun };
    const caller = await resolveCaller(front, request, claims);
    if (caller.run) knownRuns.set(caller.run.proof.digest, caller.run);
    // Nothing else would stop a request that is not judged.
    if (!isCall && request.method !== "DELETE") refuseIfInactive(front, caller);
    return caller;
  }

  api.route({
    method: ["GET", "POST", "DELETE"],
    url: "/gateway/:route/mcp",
    exposeHeadRoute: false,
    schema,
    config: { access: "agent", freshness: "try", alsoTakes: ["run", "token"], isGateway: true },
    errorHandler: rpcErrorHandler(front),
    async handler(request, reply) {
      const { method: verb, headers, sender, params, body } = request;
      if (verb === "POST" && body === undefined) throw new Refusal(400, "The body is empty");
      const message = Message.safeParse(body).data;
      const method = message?.method;
      const caller = await identifyCaller(request, isJudged(method));
      const upstream = reachableUpstream(front, sender.tenant, params.route);
      const entry = pool.findOrCreate(caller, upstream, headerOf(headers, "mcp-session-id"), body);
      const { conversation } = entry;
      conversation.caller = caller;
      const isStream = verb === "GET" || method === "subscriptions/listen";
      const bodyBytes = Number(headers["content-length"] ?? JSON.stringify(body ?? null).length);
      const release = pool.acquire(entry, isStream ? "streams" : "calls", bodyBytes);
      const ended = new AbortController();
      setMaxListeners(0, ended.signal);
      try {
        const httpHandler = await entry.httpHandler;
        // The response to anything but a call depends on the upstream's MCP capabilities, so connect first.
        if (method !== undefined && !isJudged(method) && !method.startsWith("notifications/"))
          await conversation.connect();
        const parsedBody = await subscribeUpstream(conversation, caller, body, ended.signal);
        if (isStream) request.permit?.release();
        reply.hijack();
        const fetch = async (webRequest: Request) =>
          endOnDisconnect(webRequest, await httpHandler(webRequest, { parsedBody, authInfo: toAuthInfo(caller) }));
        // The handler gets the parsed body. The adapter would serialise it all again, and needs only its id, for
        // errors.
        await toNodeHandler({ fetch })(request.raw, flushHeadersEarly(reply, isStream), message ?? {});
      } finally {
        ended.abort();
        release();
        request.permit?.release();
      }
    },
  });
}

/**
 * Ends an event stream when its client disconnects. The SDK notices only when it next writes, and until then refuses
 * the session a new stream.
 */
function endOnDisconnect({ signal }: Request, response: Response): Response {
  if (!response.body || !response.headers.get("content-type")?.startsWith("text/event-stream")) return response;
  return new Response(response.body.pipeThrough(new TransformStream(), { signal }), response);
}

/**
 * Makes a stream send its headers at once. Node buffers them until the first event, and a client waits for them before
 * it counts as listening.
 */
function flushHeadersEarly({ raw }: FastifyReply, isStream: boolean): FastifyReply["raw"] {
  if (!isStream) return raw;
  const writeHead = raw.writeHead.bind(raw);
  return Object.assign(raw, {
    writeHead(status: number, headers: Record<string, string>) {
      writeHead(status, headers).flushHeaders();
      return raw;
    },
  });
}

/** Sends a refusal as a JSON-RPC error. A bad run token keeps its own response. */
function rpcErrorHandler(front: Front) {
  const plain = errorHandler(front);
  return (error: FastifyError | Refusal | UpstreamFailure, request: FastifyRequest, reply: FastifyReply): void => {
    const refusal = error instanceof UpstreamFailure ? new Refusal(502, error.message) : error;
    if (!(refusal instanceof Refusal) || refusal instanceof BadRunToken) {
      plain(refusal, request, reply);
      return;
    }
    const { statusCode, detail } = refusal;
    if (statusCode === 401) reply.header("www-authenticate", 'Bearer error="invalid_token"');
    if (statusCode === 429 || statusCode === 503) reply.header("retry-after", "1");
    const rpcError = {
      code: RPC_CODES[statusCode] ?? -32_603,
      message: typeof detail === "string" ? detail : JSON.stringify(detail),
    };
    void reply
      .code(statusCode)
      .send({ jsonrpc: "2.0", id: Message.safeParse(request.body).data?.id ?? null, error: rpcError });
  };
}
