/** Creates the transport to an upstream, with limits on what the upstream can send. */

import { guardedFetch } from "@headgate/common/connections";
import {
  type FetchLike,
  isJSONRPCRequest,
  type JSONRPCMessage,
  type RequestId,
  SSEClientTransport,
  StreamableHTTPClientTransport,
  type Transport,
} from "@modelcontextprotocol/client";
import { gatewayLimits } from "../../limits.ts";
import type { Upstream } from "../../upstreams/schemas.ts";
import { STREAM_BROKEN, TOO_LARGE, toUpstreamFailure, UpstreamFailure } from "./failures.ts";
import { LineThrottle, splitLines } from "./line-throttle.ts";
import { StdioTransport } from "./stdio-transport.ts";

/**
 * Creates the transport for an upstream. `onFault` is told why the connection is no longer usable, and must close it.
 */
export function createTransport(upstream: Upstream, onFault: (what: string) => void): Transport {
  if (upstream.transport === "stdio") return new StdioTransport(upstream, onFault);
  const [url, requestInit] = [new URL(upstream.url), { headers: upstream.headers }];
  const bounded = boundedFetch(upstream, onFault);
  if (upstream.transport === "http") return new HttpTransport(url, requestInit, bounded);
  // The SDK drops the cause from its error for an SSE stream, so the cause is reported here.
  const reportingFetch: FetchLike = (...args) =>
    bounded(...args).catch((error) => {
      onFault(toUpstreamFailure(upstream.route, error).what);
      throw error;
    });
  return new SSEClientTransport(url, { requestInit, fetch: reportingFetch });
}

/** The SDK lets a request wait out its timeout when its response ends with no answer. This fails it at once. */
class HttpTransport extends StreamableHTTPClientTransport {
  /** The requests whose response is no stream, and so is over when `send` is. */
  readonly #unstreamed: Set<RequestId>;

  constructor(url: URL, requestInit: RequestInit, bounded: FetchLike) {
    const unstreamed = new Set<RequestId>();
    const trackingFetch: FetchLike = async (target, init) => {
      const response = await bounded(target, init);
      const sent = typeof init?.body === "string" && !isEventStream(response) && JSON.parse(init.body);
      if (isJSONRPCRequest(sent)) unstreamed.add(sent.id);
      return response;
    };
    super(url, { requestInit, fetch: trackingFetch });
    this.#unstreamed = unstreamed;
  }

  override async send(...[message, options]: Parameters<StreamableHTTPClientTransport["send"]>): Promise<void> {
    if (Array.isArray(message) || !isJSONRPCRequest(message)) return super.send(message, options);
    // For a request that was answered, the SDK finds nobody waiting, and drops this.
    const broken: JSONRPCMessage = {
      jsonrpc: "2.0",
      id: message.id,
      error: { code: STREAM_BROKEN, message: "The stream ended" },
    };
    const onRequestStreamEnd = options?.onRequestStreamEnd ?? (() => this.onmessage?.(broken));
    try {
      await super.send(message, { ...options, onRequestStreamEnd });
      if (this.#unstreamed.has(message.id)) onRequestStreamEnd();
    } finally {
      this.#unstreamed.delete(message.id);
    }
  }
}

function isEventStream({ status, headers }: Response): boolean {
  return status === 200 && /^text\/event-stream\s*(;|$)/i.test(headers.get("content-type") ?? "");
}

/**
 * Returns a fetch that limits the size and rate of messages. It follows no redirect, which could lead past the
 * operator's list of hosts.
 */
function boundedFetch({ route, allowedHosts }: Upstream, onFault: (what: string) => void): FetchLike {
  const send = allowedHosts ? guardedFetch(allowedHosts) : fetch;
  const throttle = new LineThrottle();
  return async (url, init) => {
    const response = await send(url, { ...init, redirect: "manual" }).catch((error) => {
      throw toUpstreamFailure(route, error);
    });
    if (response.status >= 300 && response.status < 400) {
      await response.body?.cancel();
      throw new UpstreamFailure(route, "answered with a redirect, which the gateway does not follow");
    }
    let messageBytes = 0;
    function count(bytes: Uint8Array): Uint8Array {
      messageBytes += bytes.length;
      if (messageBytes <= gatewayLimits.resultBytesMax) return bytes;
      onFault(TOO_LARGE);
      throw new UpstreamFailure(route, TOO_LARGE);
    }
    const isStream = isEventStream(response);
    let isLineBlank = true;
    const meter = new TransformStream<Uint8Array, Uint8Array>({
      async transform(chunk, controller) {
        if (!isStream) return controller.enqueue(count(chunk));
        for (const { bytes, endsLine } of splitLines(chunk)) {
          controller.enqueue(count(bytes));
          isLineBlank &&= bytes.every((byte) => byte === 0x0d || byte === 0x0a);
          if (!endsLine) continue;
          // A blank line ends an event. A stream may carry any number of those.
          if (isLineBlank) messageBytes = 0;
          isLineBlank = true;
          await throttle.wait();
        }
      },
    });
    return new Response(response.body?.pipeThrough(meter), response);
  };
}
