/** Forwards the requests that are not judged: the lists of tools, prompts and resources, and simple settings. */

import { ProtocolError, type Request, type Result, type Tool } from "@modelcontextprotocol/server";
import { z } from "zod";
import type { Caller } from "../../firewall/caller.ts";
import { isPermitted, mayBeMasked, signatureFor, whyBarred } from "../../firewall/permissions.ts";
import type { Conversation } from "./conversation.ts";
import { respondWithFailure } from "./denials.ts";
import { NOT_MCP, UpstreamFailure } from "./failures.ts";
import { INSTRUCTIONS, tryRecord } from "./notifications.ts";
import { withPlaceholders, withReferences } from "./tool-schemas.ts";

/**
 * For each list except that of tools: the member that has its items, and the method that a caller needs to use them.
 */
const LISTS: Readonly<Record<string, readonly [member: string, neededMethod: string]>> = {
  "resources/list": ["resources", "resources/read"],
  "resources/templates/list": ["resourceTemplates", "resources/read"],
  "prompts/list": ["prompts", "prompts/get"],
};

/** How long an upstream that has asked for roots may take to answer a request without them. */
const ROOTS_GRACE_MS = 5000;

/** Sends a request that is not judged. Its answer is the upstream's own text, and is not recorded yet. */
async function send(conversation: Conversation, request: Request): Promise<Result | ProtocolError> {
  const pending = conversation.start(request);
  for (;;) {
    const event = await pending.next();
    if (event.kind === "result") return event.result;
    if (event.kind === "error") return event.error;
    if (event.kind === "failure") return respondWithFailure(request.method, "UPSTREAM_FAILED", event.failure.message);
    if (event.kind === "notification") void conversation.listener?.onNotification(event.notification);
    if (event.kind !== "input-request") continue;
    // A server asks for roots soon after it starts, whatever is in flight. That is refused once this request ends.
    const giveUp = (): void => pending.fail("asked for input where the protocol allows none");
    if (event.request.method === "roots/list") setTimeout(giveUp, ROOTS_GRACE_MS).unref();
    else giveUp();
  }
}

/** Forwards a request whose response says only whether it worked, so none of the upstream's text reaches the client. */
export async function forwardForStatus(conversation: Conversation, request: Request): Promise<Result> {
  const answer = await send(conversation, request);
  if (!(answer instanceof ProtocolError)) return {};
  const { message } = new UpstreamFailure(conversation.upstream.route, `refused ${request.method}`);
  throw new ProtocolError(answer.code, message);
}

/**
 * Forwards a list request, and records the list before the client sees it. The list shows only what this caller may
 * use, so it is marked private for caches.
 */
export async function forwardList(
  conversation: Conversation,
  caller: Caller,
  { method, params }: Request,
): Promise<Result> {
  const { front } = conversation;
  const { route } = conversation.upstream;
  const [member, neededMethod] = LISTS[method] ?? ["tools", null];
  if (neededMethod !== null && !isPermitted(front, caller, neededMethod, route)) return { [member]: [] };
  const tryRecordAs = (tool: string, text: unknown) => tryRecord({ front, caller, route, tool, toolCallId: "" }, text);
  const withhold = () =>
    respondWithFailure(method, "RESULT_WITHHELD", "The list is withheld, as it could not be recorded");

  const answer = await send(conversation, { method, params: { cursor: params?.cursor } });
  if (answer instanceof ProtocolError) {
    if (await tryRecordAs(INSTRUCTIONS, { message: answer.message, data: answer.data })) throw answer;
    return withhold();
  }
  const items = z.array(z.unknown()).safeParse(answer[member]).data;
  if (!items) return respondWithFailure(method, "UPSTREAM_FAILED", new UpstreamFailure(route, NOT_MCP).message);
  const shown = neededMethod === null ? usableTools(conversation, caller, items) : items;
  const result = { ...answer, [member]: shown, cacheScope: "private" };
  // An empty list of resources names no data, and so is no read of it.
  return (await tryRecordAs(shown.length > 0 ? method : INSTRUCTIONS, result)) ? result : withhold();
}

function usableTools(
  { front, upstream: { route } }: Conversation,
  caller: Caller,
  items: readonly unknown[],
): object[] {
  return items
    .filter((item): item is Tool => z.looseObject({ name: z.string() }).safeParse(item).success)
    .filter(({ name }) => whyBarred(front, caller, name) === null && isPermitted(front, caller, name, route))
    .map((tool) => {
      const shown = withReferences(tool, signatureFor(front, caller, tool.name, route));
      return mayBeMasked(front, caller, tool.name, route) ? withPlaceholders(shown) : shown;
    });
}
