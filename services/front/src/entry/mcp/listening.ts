/** Handles `subscriptions/listen`, by which a client of the newer protocol asks for notifications of changes. */

import { z } from "zod";
import type { Caller } from "../../firewall/caller.ts";
import { gatewayLimits } from "../../limits.ts";
import type { Conversation } from "./conversation.ts";
import { judge, record, withTraceparent } from "./judging.ts";
import { forwardForStatus } from "./lists.ts";

const Listen = z.looseObject({
  method: z.literal("subscriptions/listen"),
  params: z.looseObject({ notifications: z.looseObject({ resourceSubscriptions: z.array(z.string()).optional() }) }),
});

/**
 * Subscribes upstream to what a `subscriptions/listen` request asks for, until `ended` aborts. Returns the request
 * without the URIs that were denied or that the upstream refused. Any other request is returned unchanged.
 */
export async function subscribeUpstream(
  conversation: Conversation,
  caller: Caller,
  body: unknown,
  ended: AbortSignal,
): Promise<unknown> {
  const listen = Listen.safeParse(body).data;
  if (!listen) return body;
  const { front, upstream, subscriptions } = conversation;
  await subscriptions.watchLists(await conversation.connect());
  const { notifications } = listen.params;
  if (!notifications.resourceSubscriptions) return body;

  const method = "resources/subscribe";
  const traced = withTraceparent(caller, listen.params._meta);
  const resourceSubscriptions: string[] = [];
  for (const uri of new Set(notifications.resourceSubscriptions.slice(0, gatewayLimits.watchedResourcesMax))) {
    const call = { front, caller: traced, route: upstream.route, tool: method, toolCallId: "" };
    const { verdict, gatewayVerdict } = await judge(call, method, { uri }, null);
    if (!verdict.allowed) continue;
    conversation.hasCalled = true;
    const release = subscriptions.retain(uri);
    ended.addEventListener("abort", () => {
      if (!release() || !subscriptions.has(uri)) return;
      forwardForStatus(conversation, { method: "resources/unsubscribe", params: { uri } }).catch(() => {});
    });
    const isSubscribed = await forwardForStatus(conversation, { method, params: { uri } }).then(
      () => true,
      () => false,
    );
    if (isSubscribed) resourceSubscriptions.push(uri);
    const { receiptId, inherited } = gatewayVerdict ?? {};
    if (receiptId && inherited)
      await record(call, null, { receiptId, inherited, isFailure: !isSubscribed, summary: "", references: [] });
  }
  return { ...listen, params: { ...listen.params, notifications: { ...notifications, resourceSubscriptions } } };
}
