/** The client's main class, which guards the tools of one conversation. */

import { snapshot } from "./arguments.ts";
import { type Call, checkCall, type RequestStore, type SessionContext, type WaitOptions } from "./checking.ts";
import { amountOf, Connection, type ConnectionOptions, secretOf } from "./connection.ts";
import { CallRefused, RequestFailed } from "./errors.ts";
import { fieldOf, textOf } from "./fields.ts";
import { runRecorded, streamRecorded } from "./recording.ts";
import { flagIn } from "./responses.ts";

/** Options that a session sets for all its tools, and that a tool may override. */
export type ToolOptions = WaitOptions & {
  /** The tool's MCP server, for a policy that names routes. */
  readonly route?: string | undefined;
  /** Aborts a check or a wait. Both the tool's signal and the session's apply. */
  readonly signal?: AbortSignal | undefined;
};

/** The options of one guarded tool. */
export type GuardOptions<Fallback> = ToolOptions & {
  /** Called when the call is refused. What it returns becomes the tool's result, in place of the error. */
  readonly onRefused?: ((refusal: CallRefused) => Fallback) | undefined;
};

/** The options of a session. */
export type SessionOptions = ConnectionOptions &
  ToolOptions & {
    /** A registered agent. */
    readonly agent: string;
    /**
     * The session's id. It must stay the same for as long as the model keeps its context, and the model must not choose
     * it.
     */
    readonly id: string;
    readonly userRole?: string | undefined;
    /** Where held calls are remembered. Share one if a call may be repeated through another `Session` object. */
    readonly requests?: RequestStore | undefined;
    /** Called when the server cannot be reached. Returning `true` goes on without the check or the recording. */
    readonly failOpen?: ((error: RequestFailed) => boolean) | undefined;
  };

/** The result of recording a prompt. `complete` is false if the prompt was too long for all of it to be trusted. */
export type PromptRecord = { readonly degraded: boolean; readonly complete: boolean };

const WAIT_MS = 300_000;

/** One conversation of one agent. */
export class Session {
  readonly agent: string;
  readonly id: string;
  readonly #role: string | undefined;
  readonly #defaults: ToolOptions & { readonly waitMs: number };
  readonly #context: SessionContext;

  constructor(options: SessionOptions) {
    const { agent, id, userRole, route, signal, waitMs, onHeld, requests = new Map(), failOpen } = options;
    this.agent = nameOf("agent", agent);
    // The server would take an empty id for no session, and judge no flows.
    this.id = nameOf("session id", id);
    this.#role = userRole;
    this.#defaults = { route, signal, onHeld, waitMs: amountOf("waitMs", waitMs ?? WAIT_MS) };
    const failsOpen = (error: unknown): boolean =>
      error instanceof RequestFailed && error.reason === "unreachable" && failOpen?.(error) === true;
    this.#context = { connection: new Connection(options), requests, failsOpen };
  }

  /**
   * Gives a function that checks the call, waits for approval if it is held, runs the tool and records its output.
   * The tool's first parameter holds its arguments. A second is for its framework's context, and is not checked.
   */
  guard<Args extends unknown[], Output, Fallback = never>(
    tool: string,
    run: (...args: Args) => Output,
    options: GuardOptions<Fallback> = {},
  ): (...args: Args) => Promise<Awaited<Output> | Awaited<NoInfer<Fallback>>> {
    return async (...args): Promise<Awaited<Output> | Awaited<Fallback>> => {
      const call = this.#callOf(tool, args, options);
      try {
        await checkCall(this.#context, call);
      } catch (error) {
        if (options.onRefused && error instanceof CallRefused) return await options.onRefused(error);
        throw error;
      }
      return await runRecorded(this.#context, call, () => run(...args));
    };
  }

  /** Like `guard`, for an async generator. Each item is recorded before it is passed on. */
  guardStream<Args extends unknown[], Item, Result>(
    tool: string,
    run: (...args: Args) => AsyncIterable<Item, Result, undefined>,
    options: ToolOptions = {},
  ): (...args: Args) => AsyncGenerator<Item, Result, undefined> {
    const context = this.#context;
    async function* stream(call: Call, args: Args): AsyncGenerator<Item, Result, undefined> {
      await checkCall(context, call);
      return yield* streamRecorded(context, call, () => run(...args));
    }
    return (...args) => stream(this.#callOf(tool, args, options), args);
  }

  /**
   * Records what the user asked for, so that a policy can trust the values in it. It needs a harness or an admin key,
   * which the session does not keep: whoever holds that key can vouch for anything.
   */
  async recordPrompt(prompt: string, harnessKey: string | undefined): Promise<PromptRecord> {
    const answer = await this.#context.connection.send({
      path: "/v1/shield/session/prompt",
      body: JSON.stringify({ agent_key: this.agent, session_id: this.id, prompt }),
      key: secretOf("harness key", harnessKey),
      signal: this.#defaults.signal,
    });
    if (!flagIn(answer, "recorded")) throw new RequestFailed("unavailable", "Headgate did not record the prompt");
    return { degraded: flagIn(answer, "degraded"), complete: flagIn(answer, "complete") };
  }

  /** Builds the call, and replaces the arguments in `args` with a private copy. */
  #callOf(tool: string, args: unknown[], options: ToolOptions): Call {
    const [given, context, ...more] = args;
    if (more.length > 0 || (context !== undefined && typeof context !== "object") || Array.isArray(context)) {
      throw new TypeError(`${tool} must take its arguments as one object, as only its first parameter is checked`);
    }
    const { input, params } = snapshot(tool, given);
    if (args.length > 0) args[0] = input;
    const defaults = this.#defaults;
    const route = options.route ?? defaults.route;
    // The AI SDK and LangChain each have their own names for a call's signal and id.
    const signals = [defaults.signal, options.signal, fieldOf(context, "abortSignal"), fieldOf(context, "signal")];
    return {
      use: { agent_key: this.agent, session_id: this.id, tool_name: tool, route, tool_params: params },
      id: textOf(context, "toolCallId") ?? textOf(context, "toolCall", "id") ?? crypto.randomUUID(),
      role: this.#role,
      signal: AbortSignal.any(signals.filter((signal) => signal instanceof AbortSignal)),
      waitMs: amountOf("waitMs", options.waitMs ?? defaults.waitMs),
      onHeld: options.onHeld ?? defaults.onHeld,
    };
  }
}

function nameOf(what: string, name: string): string {
  if (typeof name === "string" && name !== "") return name;
  throw new TypeError(`Headgate's ${what} is missing`);
}
