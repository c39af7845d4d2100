/** Forwards an upstream's notifications to the client. Any text in them is recorded first, like a tool's output. */

import {
  isSpecType,
  type Notification,
  type Server,
  type ServerContext,
  type ServerNotifier,
} from "@modelcontextprotocol/server";
import { inspectRun } from "../../firewall/caller.ts";
import { Refusal } from "../../refusal.ts";
import type { Conversation } from "./conversation.ts";
import { type CallContext, record } from "./judging.ts";

/** The tool name under which an upstream's description of itself is recorded. */
export const INSTRUCTIONS = "server/instructions";

function falseIfRefused(error: unknown): Promise<false> {
  return error instanceof Refusal ? Promise.resolve(false) : Promise.reject(error);
}

/** Records a message. Returns false if it could not be recorded, in which case it must be dropped. */
export function tryRecord(call: CallContext, text: unknown): Promise<boolean> {
  return record(call, text, null).then(() => true, falseIfRefused);
}

/** Records fields, and returns them masked if the policy asks for that. Returns false if they must be dropped. */
function recordMasked<Fields extends object>(call: CallContext, fields: Fields): Promise<Fields | false> {
  return record(call, fields, null, { mayMask: true }).then(
    (masked) => (masked ? JSON.parse(masked.json) : fields),
    falseIfRefused,
  );
}

/** Forwards progress or a log line during a call. Its text is recorded like any other data. */
export async function forwardDuringCall(
  call: CallContext,
  notification: Notification,
  { mcpReq }: ServerContext,
): Promise<void> {
  const { method, params = {} } = notification;
  if (isSpecType.LoggingMessageNotification(notification)) {
    const { level, data, logger } = notification.params;
    const shown = await recordMasked(call, { data, logger });
    if (shown) await mcpReq.log(level, shown.data, shown.logger).catch(() => {});
  } else if (method === "notifications/progress") {
    const { progress, total, message } = params;
    const shown = message === undefined ? {} : await recordMasked(call, { message });
    if (!shown) return;
    await mcpReq
      .notify({ method, params: { progress, total, ...shown, progressToken: mcpReq._meta?.progressToken } })
      .catch(() => {});
  }
}

/**
 * Tells the client that a list or a resource has changed, and drops whatever else the notification contains. Returns
 * false for any other kind of notification.
 */
export function forwardChange({ method, params }: Notification, notifier: ServerNotifier): boolean {
  if (method === "notifications/tools/list_changed") notifier.toolsChanged();
  else if (method === "notifications/prompts/list_changed") notifier.promptsChanged();
  else if (method === "notifications/resources/list_changed") notifier.resourcesChanged();
  else if (method === "notifications/resources/updated") notifier.resourceUpdated(String(params?.uri));
  else return false;
  return true;
}

/** Forwards what an upstream sends outside any call to a client of the older protocol. */
export async function forwardOutsideCall(
  { front, upstream, caller: latest, subscriptions, hasCalled }: Conversation,
  notification: Notification,
  server: Server,
): Promise<void> {
  const send = (sent: Promise<void>): void => void sent.catch(() => {});
  const { method, params } = notification;
  // A URI that the client did not subscribe to is the upstream's own text, so it must be recorded.
  const isUnsubscribedUri = method === "notifications/resources/updated" && !subscriptions.has(String(params?.uri));
  const isChange =
    !isUnsubscribedUri &&
    forwardChange(notification, {
      toolsChanged: () => send(server.sendToolListChanged()),
      promptsChanged: () => send(server.sendPromptListChanged()),
      resourcesChanged: () => send(server.sendResourceListChanged()),
      resourceUpdated: (uri) => send(server.sendResourceUpdated({ uri })),
    });
  if (
    isChange ||
    !(isUnsubscribedUri || ["notifications/message", "notifications/elicitation/complete"].includes(method))
  )
    return;
  // No request caused this notification, so it belongs to no trace.
  const caller = { ...latest, sender: { ...latest.sender, traceparent: null } };
  if (caller.run && (await inspectRun(front, caller.sender, caller.run.proof)).inactiveBecause !== null) return;
  // Many servers log as they start. That must not make connecting to one a read of its data.
  const tool = method === "notifications/message" && !hasCalled ? INSTRUCTIONS : method;
  const call = { front, caller, route: upstream.route, tool, toolCallId: "" };
  if (await tryRecord(call, params ?? {})) await server.notification(notification);
}
