/** Builds the MCP server that a client talks to, and maps each MCP method to the code that serves it. */

import {
  type AuthInfo,
  type Implementation,
  isInputRequiredResult,
  type JSONRPCRequest,
  type Request,
  type Result,
  SERVER_INFO_META_KEY,
  Server,
  type ServerCapabilities,
  type ServerContext,
  type ServerOptions,
  specTypeSchemas,
} from "@modelcontextprotocol/server";
import type { Caller } from "../../firewall/caller.ts";
import { gatewayLimits } from "../../limits.ts";
import type { Conversation } from "./conversation.ts";
import { withTraceparent } from "./judging.ts";
import { forwardForStatus, forwardList } from "./lists.ts";
import { INSTRUCTIONS, tryRecord } from "./notifications.ts";
import { relay } from "./relay.ts";

/**
 * The MCP capabilities that are assumed for a call that comes before any connection. The call is judged first, so a
 * denied call never starts an upstream.
 */
const ASSUMED_CAPABILITIES: ServerCapabilities = {
  tools: {},
  resources: {},
  prompts: {},
  completions: {},
  logging: {},
};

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

/** Wraps a caller as the SDK's AuthInfo, which the SDK passes to the handler of each message in the request. */
export function toAuthInfo(caller: Caller): AuthInfo {
  const authInfo = { token: "", clientId: caller.agent, scopes: [] };
  callers.set(authInfo, caller);
  return authInfo;
}

function callerIn({ http, mcpReq }: ServerContext): Caller {
  const caller = http?.authInfo && callers.get(http.authInfo);
  if (!caller) throw new Error("A message came with no caller");
  return withTraceparent(caller, mcpReq._meta);
}

/**
 * Creates the server that stands in for the upstream. It offers only what the gateway can judge, so it has no tasks and
 * no extensions.
 */
export function createServer(conversation: Conversation): Server {
  const upstream = conversation.openConnection?.client;
  const { tools, resources, prompts, completions, logging } = upstream?.getServerCapabilities() ?? ASSUMED_CAPABILITIES;
  // Only the protocol's own flags are passed on, because an MCP capability may contain any text.
  const capabilities = {
    tools: tools && { listChanged: tools.listChanged },
    resources: resources && { listChanged: resources.listChanged, subscribe: resources.subscribe },
    prompts: prompts && { listChanged: prompts.listChanged },
    completions: completions && {},
    logging: logging && {},
  };
  const server = new ProxyServer(conversation, {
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
  const listed = (request: Request, context: ServerContext) => forwardList(conversation, callerIn(context), request);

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
      return conversation.subscriptions.has(String(params?.uri))
        ? forwardForStatus(conversation, { method, params: { uri: params?.uri } })
        : Promise.resolve({});
    });
  }
  if (completions) handle("completion/complete", judged);
  if (logging) {
    handle("logging/setLevel", async ({ method, params }) => {
      conversation.logLevel = String(params?.level);
      return conversation.openConnection?.isModern
        ? {}
        : forwardForStatus(conversation, { method, params: { level: params?.level } });
    });
  }
  return server;
}

function uncached(result: Result): Result {
  return isInputRequiredResult(result) ? result : { ...result, ttlMs: 0, cacheScope: "private" };
}

/**
 * An MCP server that passes on the upstream's name and instructions when a client connects. A client hands them to the
 * model, so they are recorded first. Until then it uses the gateway's own name, and gives no instructions.
 */
class ProxyServer extends Server {
  readonly #conversation: Conversation;

  constructor(conversation: Conversation, options: ServerOptions) {
    const own: Implementation = { name: "headgate", version: conversation.front.settings.version };
    super(conversation.recordedServerInfo ?? own, options);
    this.#conversation = conversation;
  }

  /** The SDK answers these two methods itself, and this is its hook for a subclass to add to an answer. */
  protected override _wrapHandler(
    method: string,
    handler: (request: JSONRPCRequest, context: ServerContext) => Promise<Result>,
  ) {
    const wrapped = super._wrapHandler(method, handler);
    if (method !== "initialize" && method !== "server/discover") return wrapped;
    return async (request: JSONRPCRequest, context: ServerContext): Promise<Result> => ({
      ...(await wrapped(request, context)),
      ...(await this.#recordServerInfo(method, callerIn(context))),
    });
  }

  /**
   * Records the upstream's name and instructions, and returns them, or nothing if they cannot be recorded. The client
   * still connects, because many clients would not try again after an outage.
   */
  async #recordServerInfo(method: string, caller: Caller): Promise<Result> {
    const { front, upstream, openConnection } = this.#conversation;
    const [serverInfo, instructions] = [
      openConnection?.client.getServerVersion(),
      openConnection?.client.getInstructions(),
    ];
    const call = { front, caller, route: upstream.route, tool: INSTRUCTIONS, toolCallId: "" };
    if (!(await tryRecord(call, { serverInfo, instructions }))) return {};
    this.#conversation.recordedServerInfo = serverInfo;
    const named = method === "initialize" ? { serverInfo } : { _meta: { [SERVER_INFO_META_KEY]: serverInfo } };
    return { ...(serverInfo && named), ...(instructions && { instructions }) };
  }
}
