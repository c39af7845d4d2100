import {
  isJSONRPCRequest,
  type JSONRPCMessage,
  SSEClientTransport,
  StreamableHTTPClientTransport,
  type Transport,
} from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { UpstreamFailure } from "./failures.ts";
import { gatewayLimits } from "./limits.ts";
import type { Upstream } from "./upstreams.ts";

const STDERR_CHARS_KEPT = 2000;

export type Connection = {
  readonly transport: Transport;
  /** The end of a program's standard error. */
  stderr(): string;
};

export function connectionTo(upstream: Upstream): Connection {
  if (upstream.transport === "stdio") {
    const { command, args, env, cwd } = upstream;
    // The SDK passes on only PATH, HOME and the like, so none of this process's keys reach the program.
    const transport = new StdioClientTransport({
      command,
      args,
      env,
      cwd,
      stderr: "pipe",
      maxBufferSize: gatewayLimits.resultBytesMax,
    });
    let tail = "";
    transport.stderr?.on("data", (chunk) => {
      tail = `${tail}${chunk}`.slice(-STDERR_CHARS_KEPT);
    });
    return { transport, stderr: () => tail };
  }
  const options = { requestInit: { headers: upstream.headers }, fetch: boundedFetch(upstream.route) };
  const url = new URL(upstream.url);
  const transport =
    upstream.transport === "sse" ? new SSEClientTransport(url, options) : new HttpTransport(url, options);
  return { transport, stderr: () => "" };
}

/** No server uses this code: JSON-RPC reserves it, and MCP has not given it a meaning. */
export const STREAM_BROKEN = -32_767;

/** The SDK lets a request wait out its timeout when its stream ends with no answer. This fails it at once. */
class HttpTransport extends StreamableHTTPClientTransport {
  override async send(...[message, options]: Parameters<StreamableHTTPClientTransport["send"]>): Promise<void> {
    if (Array.isArray(message) || !isJSONRPCRequest(message) || options?.onRequestStreamEnd)
      return super.send(message, options);
    // For a request that was answered, the SDK finds nobody waiting, and drops this.
    const broken: JSONRPCMessage = {
      jsonrpc: "2.0",
      id: message.id,
      error: { code: STREAM_BROKEN, message: "The stream ended" },
    };
    return super.send(message, { ...options, onRequestStreamEnd: () => this.onmessage?.(broken) });
  }
}

/** It follows no redirect, which could lead past the operator's list of hosts, and reads no endless answer. */
function boundedFetch(route: string): (url: string | URL, init?: RequestInit) => Promise<Response> {
  return async (url, init) => {
    const response = await fetch(url, { ...init, redirect: "manual" });
    if (response.status >= 300 && response.status < 400) {
      await response.body?.cancel();
      throw new UpstreamFailure(route, "answered with a redirect, which the gateway does not follow");
    }
    let bytes = 0;
    const meter = new TransformStream<Uint8Array, Uint8Array>({
      transform(chunk, controller) {
        bytes += chunk.length;
        if (bytes > gatewayLimits.resultBytesMax)
          throw new UpstreamFailure(route, `sent more than ${gatewayLimits.resultBytesMax} bytes`);
        controller.enqueue(chunk);
      },
    });
    return new Response(response.body?.pipeThrough(meter), response);
  };
}
