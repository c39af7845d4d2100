import { z } from "zod";
import type { Caller } from "../../firewall/caller.ts";
import { gatewayLimits } from "../../limits.ts";
import type { Conversation } from "./conversation.ts";
import { judge, record, tracedCaller } from "./judging.ts";
import { acknowledge } from "./lists.ts";

const Listen = z.looseObject({
  method: z.literal("subscriptions/listen"),
  params: z.looseObject({ notifications: z.looseObject({ resourceSubscriptions: z.array(z.string()).optional() }) }),
});

/**
 * Subscribes upstream to what a `subscriptions/listen` asks for, until `ended` aborts. Gives the request, less the URIs
 * that may not be sent.
 */
export async function arrangeListening(
  conversation: Conversation,
  caller: Caller,
  body: unknown,
  ended: AbortSignal,
): Promise<unknown> {
  const listen = Listen.safeParse(body).data;
  if (!listen) return body;
  const { front, upstream, watched } = conversation;
  await watched.watchLists(await conversation.link());
  const { notifications } = listen.params;
  if (!notifications.resourceSubscriptions) return body;

  const method = "resources/subscribe";
  const traced = tracedCaller(caller, listen.params._meta);
  const resourceSubscriptions: string[] = [];
  for (const uri of new Set(notifications.resourceSubscriptions.slice(0, gatewayLimits.watchedResourcesMax))) {
    const use = { front, caller: traced, route: upstream.route, tool: method, toolCallId: "" };
    const { verdict, gatewayVerdict } = await judge(use, method, { uri }, null);
    if (!verdict.allowed) continue;
    conversation.hasCalled = true;
    const letGo = watched.hold(uri);
    ended.addEventListener("abort", () => {
      if (!letGo() || !watched.has(uri)) return;
      acknowledge(conversation, { method: "resources/unsubscribe", params: { uri } }).catch(() => {});
    });
    const isTaken = await acknowledge(conversation, { method, params: { uri } }).then(
      () => true,
      () => false,
    );
    if (isTaken) resourceSubscriptions.push(uri);
    const { receiptId, inherited } = gatewayVerdict ?? {};
    if (receiptId && inherited)
      await record(use, null, { receiptId, inherited, isFailure: !isTaken, summary: "", references: [] });
  }
  return { ...listen, params: { ...listen.params, notifications: { ...notifications, resourceSubscriptions } } };
}
