/** The stdio bridge, by which an MCP client that can only start a program reaches the gateway. */

import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { messageOf } from "@headgate/common/errors";
import { parseOrNothing } from "@headgate/common/json";
import { printNote } from "@headgate/common/terminal";
import {
  isInitializeRequest,
  isJSONRPCErrorResponse,
  isJSONRPCNotification,
  isJSONRPCRequest,
  isJSONRPCResultResponse,
  type JSONRPCMessage,
  type RequestId,
  SdkHttpError,
  StreamableHTTPClientTransport,
} from "@modelcontextprotocol/client";
import { StdioServerTransport } from "@modelcontextprotocol/server/stdio";
import { z } from "zod";

const INTERNAL_ERROR = -32_603;
const LAST_ANSWERS_MS = 10_000;
const GOODBYE_MS = 2000;
const POLL_MS = 20;

const RpcError = z.object({ code: z.number(), message: z.string(), data: z.unknown().optional() });
const Refusal = z.union([
  z.object({ error: RpcError }).transform(({ error }) => error),
  z.object({ detail: z.string() }).transform(({ detail }) => ({ code: INTERNAL_ERROR, message: detail })),
]);

/** Passes messages both ways unchanged, until standard input ends and the last responses have had time to arrive. */
export async function bridge(url: URL, headers: Record<string, string>): Promise<void> {
  const local = new StdioServerTransport();
  // The mode is not "error", with which Node 20 ignores a request's abort signal after a garbage collection.
  const remote = new StreamableHTTPClientTransport(url, { requestInit: { headers, redirect: "manual" } });
  const open = new Map<RequestId, AbortController>();
  const endless = new Set<RequestId>();
  let initializeId: RequestId | undefined;
  let handshake: Promise<unknown> = Promise.resolve();

  function toClient(message: JSONRPCMessage): void {
    if (isJSONRPCResultResponse(message) && message.id === initializeId)
      remote.setProtocolVersion(String(message.result.protocolVersion));
    const id = isJSONRPCResultResponse(message) || isJSONRPCErrorResponse(message) ? message.id : undefined;
    if (id !== undefined && !open.delete(id)) return;
    process.stdout.write(`${JSON.stringify(message)}\n`);
  }

  async function toGateway(message: JSONRPCMessage): Promise<void> {
    if (!isJSONRPCRequest(message)) {
      const cancelled =
        isJSONRPCNotification(message) && message.method === "notifications/cancelled"
          ? message.params?.requestId
          : undefined;
      await remote.send(message).catch((error) => printNote(`headgate: ${errorOf(error, url).message}`));
      // In the newer protocol, closing a request's stream cancels the request.
      if (typeof cancelled !== "string" && typeof cancelled !== "number") return;
      open.get(cancelled)?.abort();
      return void open.delete(cancelled);
    }
    const { id } = message;
    const fail = (error: z.infer<typeof RpcError>): void => toClient({ jsonrpc: "2.0", id, error });
    const onRequestStreamEnd = (): void => fail({ code: INTERNAL_ERROR, message: "Headgate closed the connection" });
    await remote
      .send(message, { requestSignal: open.get(id)?.signal, onRequestStreamEnd })
      .catch((error) => fail(errorOf(error, url)));
  }

  remote.onmessage = toClient;
  local.onerror = (error) => printNote(`headgate: the client sent what is not MCP: ${error.message.slice(0, 200)}`);
  local.onmessage = (message) => {
    if (isJSONRPCRequest(message)) open.set(message.id, new AbortController());
    if (isJSONRPCRequest(message) && message.method === "subscriptions/listen") endless.add(message.id);
    const sent = handshake.then(() => toGateway(message));
    if (!isJSONRPCRequest(message) || !isInitializeRequest(message)) return;
    // Later messages need the session's id, which comes with this response.
    [initializeId, handshake] = [message.id, sent];
  };
  const inputEnded = once(process.stdin, "end");
  // Clients stop a server with a signal. Without this, the gateway would keep the session's upstream until it expired.
  const signalled = Promise.race([once(process, "SIGTERM"), once(process, "SIGINT")]).then(() => open.clear());
  await Promise.all([remote.start(), local.start()]);
  await Promise.race([inputEnded, signalled]);
  for (const id of endless) open.delete(id);
  for (let waitedMs = 0; open.size > 0 && waitedMs < LAST_ANSWERS_MS; waitedMs += POLL_MS) await sleep(POLL_MS);
  await Promise.race([remote.terminateSession().catch(() => {}), sleep(GOODBYE_MS, undefined, { ref: false })]);
  await local.close();
  await remote.close();
}

function errorOf(error: unknown, url: URL): z.infer<typeof RpcError> {
  if (!(error instanceof SdkHttpError)) {
    const cause = error instanceof Error ? (error.cause ?? error) : error;
    return { code: INTERNAL_ERROR, message: `No Headgate answers at ${url.origin}: ${messageOf(cause)}` };
  }
  const text = z.object({ text: z.string() }).safeParse(error.data).data?.text ?? "";
  return (
    Refusal.safeParse(parseOrNothing(text)).data ?? {
      code: INTERNAL_ERROR,
      message: `${url.origin} answered with status ${error.status}`,
    }
  );
}
