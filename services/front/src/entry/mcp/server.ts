import {
  type AuthInfo,
  isInputRequiredResult,
  type Request,
  type Result,
  type Server,
  type ServerCapabilities,
  type ServerContext,
  specTypeSchemas,
} from "@modelcontextprotocol/server";
import type { Caller } from "../../firewall/caller.ts";
import { gatewayLimits } from "../../limits.ts";
import type { Conversation } from "./conversation.ts";
import { IntroducingServer } from "./introduction.ts";
import { tracedCaller } from "./judging.ts";
import { acknowledge, list } from "./lists.ts";
import { relay } from "./relay.ts";

/** For a call that comes before any link. It is judged first, so a denial never starts an upstream. */
const ANY_CALL: ServerCapabilities = { tools: {}, resources: {}, prompts: {}, completions: {}, logging: {} };

const PARAMS: Readonly<Record<string, keyof typeof specTypeSchemas>> = {
  "tools/call": "CallToolRequestParams",
  "prompts/get": "GetPromptRequestParams",
  "resources/read": "ReadResourceRequestParams",
  "resources/subscribe": "SubscribeRequestParams",
  "resources/unsubscribe": "UnsubscribeRequestParams",
  "completion/complete": "CompleteRequestParams",
  "logging/setLevel": "SetLevelRequestParams",
};

const callers = new WeakMap<AuthInfo, Caller>();

/** The SDK hands this to the handler of each message in the request. */
export function authInfoFor(caller: Caller): AuthInfo {
  const authInfo = { token: "", clientId: caller.agent, scopes: [] };
  callers.set(authInfo, caller);
  return authInfo;
}

function callerIn({ http, mcpReq }: ServerContext): Caller {
  const caller = http?.authInfo && callers.get(http.authInfo);
  if (!caller) throw new Error("A message came with no caller");
  return tracedCaller(caller, mcpReq._meta);
}

/** The upstream as its client sees it. It offers only what the gateway can judge, so no tasks and no extensions. */
export function serverFor(conversation: Conversation): Server {
  const upstream = conversation.openLink?.client;
  const { tools, resources, prompts, completions, logging } = upstream?.getServerCapabilities() ?? ANY_CALL;
  // Only the protocol's own flags go on, as a capability may hold any text.
  const capabilities = {
    tools: tools && { listChanged: tools.listChanged },
    resources: resources && { listChanged: resources.listChanged, subscribe: resources.subscribe },
    prompts: prompts && { listChanged: prompts.listChanged },
    completions: completions && {},
    logging: logging && {},
  };
  const server = new IntroducingServer(conversation, callerIn, {
    capabilities: JSON.parse(JSON.stringify(capabilities)),
    inputRequired: { maxRounds: gatewayLimits.roundsMax, roundTimeoutMs: gatewayLimits.pauseMs },
  });

  function handle(method: string, handler: (request: Request, context: ServerContext) => Promise<Result>): void {
    const params = specTypeSchemas[PARAMS[method] ?? "PaginatedRequestParams"];
    server.setRequestHandler(method, { params }, (given, context) =>
      handler({ method, params: { ...given } }, context),
    );
  }
  const judged = (request: Request, context: ServerContext) => {
    conversation.hasCalled = true;
    return relay(conversation, callerIn(context), request, context);
  };
  const listed = (request: Request, context: ServerContext) => list(conversation, callerIn(context), request);

  if (tools) {
    handle("tools/list", listed);
    handle("tools/call", judged);
  }
  if (prompts) {
    handle("prompts/list", listed);
    handle("prompts/get", judged);
  }
  if (resources) {
    handle("resources/list", listed);
    handle("resources/templates/list", listed);
    // A read that a client's cache served would go unseen.
    handle("resources/read", async (...args) => uncached(await judged(...args)));
    handle("resources/subscribe", judged);
    handle("resources/unsubscribe", ({ method, params }) => {
      // Any other URI would reach the upstream unjudged.
      return conversation.watched.has(String(params?.uri))
        ? acknowledge(conversation, { method, params: { uri: params?.uri } })
        : Promise.resolve({});
    });
  }
  if (completions) handle("completion/complete", judged);
  if (logging) {
    handle("logging/setLevel", async ({ method, params }) => {
      conversation.logLevel = String(params?.level);
      return conversation.openLink?.isModern
        ? {}
        : acknowledge(conversation, { method, params: { level: params?.level } });
    });
  }
  return server;
}

function uncached(result: Result): Result {
  return isInputRequiredResult(result) ? result : { ...result, ttlMs: 0, cacheScope: "private" };
}
