/** What an upstream says of itself as a client connects. A client hands it to the model, so it is recorded first. */
import {
  type Implementation,
  type JSONRPCRequest,
  type Result,
  SERVER_INFO_META_KEY,
  Server,
  type ServerContext,
  type ServerOptions,
} from "@modelcontextprotocol/server";
import type { Caller } from "../../firewall/caller.ts";
import type { Conversation } from "./conversation.ts";
import { INSTRUCTIONS, isRecorded } from "./notices.ts";

/** Answers in the gateway's own name, and with no instructions, until the session holds the upstream's. */
export class IntroducingServer extends Server {
  readonly #conversation: Conversation;
  readonly #callerIn: (context: ServerContext) => Caller;

  constructor(conversation: Conversation, callerIn: (context: ServerContext) => Caller, options: ServerOptions) {
    const own: Implementation = { name: "headgate", version: conversation.front.settings.version };
    super(conversation.recordedServerInfo ?? own, options);
    this.#conversation = conversation;
    this.#callerIn = callerIn;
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
      ...(await this.#introduce(method, this.#callerIn(context))),
    });
  }

  /** Empty if it cannot be recorded. The client still connects, as many would not try again after an outage. */
  async #introduce(method: string, caller: Caller): Promise<Result> {
    const { front, upstream, openLink } = this.#conversation;
    const [serverInfo, instructions] = [openLink?.client.getServerVersion(), openLink?.client.getInstructions()];
    const use = { front, caller, route: upstream.route, tool: INSTRUCTIONS, toolCallId: "" };
    if (!(await isRecorded(use, { serverInfo, instructions }))) return {};
    this.#conversation.recordedServerInfo = serverInfo;
    const named = method === "initialize" ? { serverInfo } : { _meta: { [SERVER_INFO_META_KEY]: serverInfo } };
    return { ...(serverInfo && named), ...(instructions && { instructions }) };
  }
}
