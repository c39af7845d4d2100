/** The client's side of a conversation, in each era of the protocol. */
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
import { passOnChange, passOnUnasked } from "./notices.ts";
import { serverFor } from "./server.ts";

const STREAM_WAIT_MS = 5000;

export type Door = (request: Request, options: McpHandlerRequestOptions) => Promise<Response>;

/** For the newer protocol, and for an older client whose session is on another front or has lapsed. */
export function statelessDoor(conversation: Conversation): Door {
  const handler = createMcpHandler(() => serverFor(conversation), { maxSubscriptions: gatewayLimits.listenersMax });
  conversation.listener = {
    onNotification: async (notification) => void passOnChange(notification, handler.notify),
    // An empty list would be kept as the truth. After a refusal, an upstream asks again when it needs them.
    onRootsRequest: () =>
      Promise.reject(new ProtocolError(ProtocolErrorCode.InvalidRequest, "This client gives roots only during a call")),
    close: handler.close,
  };
  return handler.fetch;
}

/** For a session of the older protocol. It opens the link, whose capabilities the session takes on. */
export async function sessionDoor(conversation: Conversation, sessionId: string, onEnded: () => void): Promise<Door> {
  const transport = new WebStandardStreamableHTTPServerTransport({
    sessionIdGenerator: () => sessionId,
    onsessionclosed: onEnded,
  });
  let markListening = (): void => {};
  // An upstream speaks as soon as it is initialised, which is before the client can have opened its stream.
  const listening = new Promise<void>((resolve) => {
    markListening = resolve;
  });
  const opened = conversation.link().then(() => serverFor(conversation));
  const heard = Promise.race([listening, sleep(STREAM_WAIT_MS, undefined, { ref: false })]);
  let [queue, queued] = [heard, 0];
  conversation.listener = {
    async onNotification(notification) {
      if (queued >= gatewayLimits.queuedNoticesMax) return;
      queued += 1;
      queue = queue.then(async () => passOnUnasked(conversation, notification, await opened)).catch(() => {});
      await queue;
      queued -= 1;
    },
    onRootsRequest: () => heard.then(async () => (await opened).listRoots()),
    close: () => transport.close(),
  };
  const server = await opened;
  server.setNotificationHandler("notifications/roots/list_changed", () =>
    conversation.openLink?.client.sendRootsListChanged(),
  );
  await server.connect(transport);
  endAbandonedCalls(conversation, transport);
  return async (request, options) => {
    if (request.method === "GET")
      await conversation.link().then(
        (link) => conversation.watched.watchLists(link),
        () => {},
      );
    const response = await transport.handleRequest(request, options);
    if (request.method === "GET") markListening();
    // The `initialize` was refused, so nobody has the session's id.
    if (transport.sessionId === undefined) onEnded();
    return response;
  };
}

/** The SDK keeps a cancelled request's stream open, and does not tell a handler that a round of input has failed. */
function endAbandonedCalls({ pauses }: Conversation, transport: WebStandardStreamableHTTPServerTransport): void {
  const { onmessage } = transport;
  const send = transport.send.bind(transport);
  transport.onmessage = (message, extra) => {
    onmessage?.(message, extra);
    const id = isSpecType.CancelledNotification(message) ? message.params.requestId : undefined;
    if (id === undefined) return;
    pauses.abandon(id);
    transport.closeSSEStream(id);
  };
  transport.send = (message, options) => {
    if (pauses.size > 0 && isJSONRPCResponse(message) && message.id !== undefined) pauses.abandon(message.id);
    return send(message, options);
  };
}
