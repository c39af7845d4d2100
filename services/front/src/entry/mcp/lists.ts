import { ProtocolError, type Request, type Result, type Tool } from "@modelcontextprotocol/server";
import { z } from "zod";
import type { Caller } from "../../firewall/caller.ts";
import { isPermitted, mayBeMasked, signatureFor, whyBarred } from "../../firewall/permissions.ts";
import type { Conversation } from "./conversation.ts";
import { answerFor, failure } from "./denials.ts";
import { NOT_MCP, UpstreamFailure } from "./failures.ts";
import { INSTRUCTIONS, isRecorded } from "./notices.ts";
import { withPlaceholders, withReferences } from "./tool-schemas.ts";

/** For each list but that of tools: its member, and the method without which it is of no use. */
const LISTS: Readonly<Record<string, readonly [member: string, use: string]>> = {
  "resources/list": ["resources", "resources/read"],
  "resources/templates/list": ["resourceTemplates", "resources/read"],
  "prompts/list": ["prompts", "prompts/get"],
};

/** How long an upstream that has asked for roots may take to answer a request without them. */
const ROOTS_GRACE_MS = 5000;

/** Sends a request that is not judged. Its answer is the upstream's own text, and is not recorded yet. */
async function send(conversation: Conversation, request: Request): Promise<Result | ProtocolError> {
  const exchange = conversation.start(request);
  for (;;) {
    const step = await exchange.next();
    if (step.kind === "result") return step.result;
    if (step.kind === "error") return step.error;
    if (step.kind === "failure")
      return answerFor(request.method, failure("UPSTREAM_FAILED", step.failure.message, null));
    if (step.kind === "notice") void conversation.listener?.onNotification(step.notification);
    if (step.kind !== "ask") continue;
    // A server asks for roots soon after it starts, whatever is in flight. That is refused once this request ends.
    const giveUp = (): void => exchange.fail("asked for input where the protocol allows none");
    if (step.request.method === "roots/list") setTimeout(giveUp, ROOTS_GRACE_MS).unref();
    else giveUp();
  }
}

/** For a request whose answer says only whether it worked, so that none of the upstream's words need go on. */
export async function acknowledge(conversation: Conversation, request: Request): Promise<Result> {
  const answer = await send(conversation, request);
  if (!(answer instanceof ProtocolError)) return {};
  const { message } = new UpstreamFailure(conversation.upstream.route, `refused ${request.method}`);
  throw new ProtocolError(answer.code, message);
}

/** A list shows what the caller may use, so no cache may share it. It is recorded before the client sees it. */
export async function list(conversation: Conversation, caller: Caller, { method, params }: Request): Promise<Result> {
  const { front } = conversation;
  const { route } = conversation.upstream;
  const [member, use] = LISTS[method] ?? ["tools", null];
  if (use !== null && !isPermitted(front, caller, use, route)) return { [member]: [] };
  const isRecordedAs = (tool: string, text: unknown) =>
    isRecorded({ front, caller, route, tool, toolCallId: "" }, text);
  const withhold = () =>
    answerFor(method, failure("RESULT_WITHHELD", "The list is withheld, as it could not be recorded", null));

  const answer = await send(conversation, { method, params: { cursor: params?.cursor } });
  if (answer instanceof ProtocolError) {
    if (await isRecordedAs(INSTRUCTIONS, { message: answer.message, data: answer.data })) throw answer;
    return withhold();
  }
  const items = z.array(z.unknown()).safeParse(answer[member]).data;
  if (!items) return answerFor(method, failure("UPSTREAM_FAILED", new UpstreamFailure(route, NOT_MCP).message, null));
  const shown = use === null ? usableTools(conversation, caller, items) : items;
  const result = { ...answer, [member]: shown, cacheScope: "private" };
  // An empty list of resources names no data, and so is no read of it.
  return (await isRecordedAs(shown.length > 0 ? method : INSTRUCTIONS, result)) ? result : withhold();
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
