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
import { record, type Use } from "./judging.ts";

/** The tool as whose output an upstream's introduction of itself is recorded. */
export const INSTRUCTIONS = "server/instructions";

function unlessRefused(error: unknown): Promise<false> {
  return error instanceof Refusal ? Promise.resolve(false) : Promise.reject(error);
}

/** False if it could not be recorded, and so must be dropped. */
export function isRecorded(use: Use, text: unknown): Promise<boolean> {
  return record(use, text, null).then(() => true, unlessRefused);
}

/** Gives the fields as the client may see them, which is masked if the policy asks. False if they must be dropped. */
function recordMasked<Fields extends object>(use: Use, fields: Fields): Promise<Fields | false> {
  return record(use, fields, null, { mayMask: true }).then(
    (masked) => (masked ? JSON.parse(masked.json) : fields),
    unlessRefused,
  );
}

/** Progress or a log line during a call. Its text is data like any other. */
export async function passOn(use: Use, notification: Notification, { mcpReq }: ServerContext): Promise<void> {
  const { method, params = {} } = notification;
  if (isSpecType.LoggingMessageNotification(notification)) {
    const { level, data, logger } = notification.params;
    const shown = await recordMasked(use, { data, logger });
    if (shown) await mcpReq.log(level, shown.data, shown.logger).catch(() => {});
  } else if (method === "notifications/progress") {
    const { progress, total, message } = params;
    const shown = message === undefined ? {} : await recordMasked(use, { message });
    if (!shown) return;
    await mcpReq
      .notify({ method, params: { progress, total, ...shown, progressToken: mcpReq._meta?.progressToken } })
      .catch(() => {});
  }
}

/** Tells of a change, and of nothing else that the notification may hold. False if it tells of none. */
export function passOnChange({ method, params }: Notification, notifier: ServerNotifier): boolean {
  if (method === "notifications/tools/list_changed") notifier.toolsChanged();
  else if (method === "notifications/prompts/list_changed") notifier.promptsChanged();
  else if (method === "notifications/resources/list_changed") notifier.resourcesChanged();
  else if (method === "notifications/resources/updated") notifier.resourceUpdated(String(params?.uri));
  else return false;
  return true;
}

/** What an upstream sends outside any call, for a client of the older protocol. */
export async function passOnUnasked(
  { front, upstream, caller: latest, watched, hasCalled }: Conversation,
  notification: Notification,
  server: Server,
): Promise<void> {
  const send = (sending: Promise<void>): void => void sending.catch(() => {});
  const { method, params } = notification;
  // A URI that the client did not give is the upstream's own text.
  const isNews = method === "notifications/resources/updated" && !watched.has(String(params?.uri));
  const isChange =
    !isNews &&
    passOnChange(notification, {
      toolsChanged: () => send(server.sendToolListChanged()),
      promptsChanged: () => send(server.sendPromptListChanged()),
      resourcesChanged: () => send(server.sendResourceListChanged()),
      resourceUpdated: (uri) => send(server.sendResourceUpdated({ uri })),
    });
  if (isChange || !(isNews || ["notifications/message", "notifications/elicitation/complete"].includes(method))) return;
  // No request brought this about, so it belongs to no trace.
  const caller = { ...latest, sender: { ...latest.sender, traceparent: null } };
  if (caller.run && (await inspectRun(front, caller.sender, caller.run.proof)).inactiveBecause !== null) return;
  // Many servers log as they start. That must not make connecting to one a read of its data.
  const tool = method === "notifications/message" && !hasCalled ? INSTRUCTIONS : method;
  const use = { front, caller, route: upstream.route, tool, toolCallId: "" };
  if (await isRecorded(use, params ?? {})) await server.notification(notification);
}
