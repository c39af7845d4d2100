/** The client's side of a conversation, in each era of the protocol. */
import { setTimeout as sleep } from "node:timers/promises";
import {
  createMcpHandler,
  type McpHandlerRequestOptions,
  WebStandardStreamableHTTPServerTransport,
} from "@modelcontextprotocol/server";
import type { Conversation } from "./conversation.ts";
import { gatewayLimits } from "./limits.ts";
import { passOnChange, passOnUnasked } from "./notices.ts";
import { serverFor } from "./server.ts";

const STREAM_WAIT_MS = 5000;

export type Door = (request: Request, options: McpHandlerRequestOptions) => Promise<Response>;

/** For the newer protocol, and for an older client whose session is on another front or has lapsed. */
export function statelessDoor(conversation: Conversation): Door {
  const handler = createMcpHandler(() => serverFor(conversation), { maxSubscriptions: gatewayLimits.listenersMax });
  conversation.listener = {
    onNotification: async (notification) => void passOnChange(notification, handler.notify),
    onRootsRequest: async () => ({ roots: [] }),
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
  return async (request, options) => {
    if (request.method === "GET") await conversation.watched.watchLists(await conversation.link());
    const response = await transport.handleRequest(request, options);
    if (request.method === "GET") markListening();
    return response;
  };
}
