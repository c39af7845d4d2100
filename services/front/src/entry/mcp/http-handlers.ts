/** The HTTP handlers that face an MCP client: a stateless one, and one for the older protocol, which has sessions. */
import { setTimeout as sleep } from "node:timers/promises";
import {
  createMcpHandler,
  isJSONRPCResponse,
  isSpecType,
  type McpHandlerRequestOptions,
  ProtocolError,
  ProtocolErrorCode,
  WebStandardStreamableHTTPServerTransport,
} from "@modelcontextprotocol/server";
import { gatewayLimits } from "../../limits.ts";
import type { Conversation } from "./conversation.ts";
import { forwardChange, forwardOutsideCall } from "./notifications.ts";
import { createServer } from "./server.ts";

const STREAM_WAIT_MS = 5000;

/** Serves one HTTP request of an MCP client. */
export type HttpHandler = (request: Request, options: McpHandlerRequestOptions) => Promise<Response>;

/**
 * Creates the handler for the newer protocol, and for an older client whose session has expired or is on another front.
 */
export function createStatelessHandler(conversation: Conversation): HttpHandler {
  const handler = createMcpHandler(() => createServer(conversation), { maxSubscriptions: gatewayLimits.listenersMax });
  conversation.listener = {
    onNotification: async (notification) => void forwardChange(notification, handler.notify),
    // The upstream would cache an empty list as the truth. After an error, it asks again when it needs the roots.
    onRootsRequest: () =>
      Promise.reject(new ProtocolError(ProtocolErrorCode.InvalidRequest, "This client gives roots only during a call")),
    close: handler.close,
  };
  return handler.fetch;
}

/**
 * Creates the handler for a session of the older protocol. It connects first, to offer the upstream's MCP capabilities.
 */
export async function createSessionHandler(
  conversation: Conversation,
  sessionId: string,
  onEnded: () => void,
): Promise<HttpHandler> {
  const transport = new WebStandardStreamableHTTPServerTransport({
    sessionIdGenerator: () => sessionId,
    onsessionclosed: onEnded,
  });
  let markListening = (): void => {};
  // An upstream may send messages as soon as it is initialised, which is before the client can have opened its stream.
  const listening = new Promise<void>((resolve) => {
    markListening = resolve;
  });
  const opened = conversation.connect().then(() => createServer(conversation));
  const clientReady = Promise.race([listening, sleep(STREAM_WAIT_MS, undefined, { ref: false })]);
  let [queue, queued] = [clientReady, 0];
  conversation.listener = {
    async onNotification(notification) {
      if (queued >= gatewayLimits.queuedNoticesMax) return;
      queued += 1;
      queue = queue.then(async () => forwardOutsideCall(conversation, notification, await opened)).catch(() => {});
      await queue;
      queued -= 1;
    },
    onRootsRequest: () => clientReady.then(async () => (await opened).listRoots()),
    close: () => transport.close(),
  };
  const server = await opened;
  server.setNotificationHandler("notifications/roots/list_changed", () =>
    conversation.openConnection?.client.sendRootsListChanged(),
  );
  await server.connect(transport);
  endAbandonedCalls(conversation, transport);
  return async (request, options) => {
    if (request.method === "GET")
      await conversation.connect().then(
        (connection) => conversation.subscriptions.watchLists(connection),
        () => {},
      );
    const response = await transport.handleRequest(request, options);
    if (request.method === "GET") markListening();
    // The `initialize` was refused, so nobody has the session's id.
    if (transport.sessionId === undefined) onEnded();
    return response;
  };
}

/**
 * Ends the calls that the client has given up. The SDK keeps a cancelled request's stream open, and does not tell a
 * handler that a round of input has failed.
 */
function endAbandonedCalls({ pausedCalls }: Conversation, transport: WebStandardStreamableHTTPServerTransport): void {
  const { onmessage } = transport;
  const send = transport.send.bind(transport);
  transport.onmessage = (message, extra) => {
    onmessage?.(message, extra);
    const id = isSpecType.CancelledNotification(message) ? message.params.requestId : undefined;
    if (id === undefined) return;
    pausedCalls.abandon(id);
    transport.closeSSEStream(id);
  };
  transport.send = (message, options) => {
    if (pausedCalls.size > 0 && isJSONRPCResponse(message) && message.id !== undefined) pausedCalls.abandon(message.id);
    return send(message, options);
  };
}
