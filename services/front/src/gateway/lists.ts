import type { Request, Result, Tool } from "@modelcontextprotocol/server";
import { z } from "zod";
import { type Caller, isPermitted, registryBar, signatureFor } from "./callers.ts";
import type { Conversation } from "./conversation.ts";
import { answerFor, failure } from "./denials.ts";
import { NOT_MCP, UpstreamFailure } from "./failures.ts";
import { withReferences } from "./tool-schemas.ts";

/** For each list but that of tools: its member, and the method without which it is of no use. */
const LISTS: Readonly<Record<string, readonly [member: string, use: string]>> = {
  "resources/list": ["resources", "resources/read"],
  "resources/templates/list": ["resourceTemplates", "resources/read"],
  "prompts/list": ["prompts", "prompts/get"],
};

/** For a request that is not judged, and whose answer is not a read. */
export async function forward(conversation: Conversation, request: Request): Promise<Result> {
  const exchange = conversation.start(request);
  for (;;) {
    const step = await exchange.next();
    if (step.kind === "result") return step.result;
    if (step.kind === "error") throw step.error;
    if (step.kind === "failure")
      return answerFor(request.method, failure("UPSTREAM_FAILED", step.failure.message, null));
    if (step.kind === "notice") void conversation.listener?.onNotification(step.notification);
    if (step.kind === "ask") exchange.fail("asked for input where the protocol allows none");
  }
}

/** A list shows what the caller may use, so no cache may share it. */
export async function list(conversation: Conversation, caller: Caller, { method, params }: Request): Promise<Result> {
  const {
    front,
    upstream: { route },
  } = conversation;
  const [member, use] = LISTS[method] ?? ["tools", null];
  if (use !== null && !isPermitted(front, caller, use, route)) return { [member]: [] };
  const result = {
    ...(await forward(conversation, { method, params: { cursor: params?.cursor } })),
    cacheScope: "private",
  };
  const items = z.array(z.unknown()).safeParse(Reflect.get(result, member)).data;
  if (!items) return answerFor(method, failure("UPSTREAM_FAILED", new UpstreamFailure(route, NOT_MCP).message, null));
  if (use !== null) return result;
  const tools = items.filter((item): item is Tool => z.looseObject({ name: z.string() }).safeParse(item).success);
  const usable = tools.filter(
    ({ name }) => registryBar(front, caller, name) === null && isPermitted(front, caller, name, route),
  );
  return {
    ...result,
    tools: usable.map((tool) => withReferences(tool, signatureFor(front, caller, tool.name, route))),
  };
}
