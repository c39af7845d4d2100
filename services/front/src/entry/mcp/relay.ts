/** One request that reads or sends data: judged, passed on, and its answer recorded before the client sees it. */
import { hash, randomBytes } from "node:crypto";
import type { Json, JsonObject } from "@headgate/common/json";
import { consentOf, referenceId, withSwaps } from "@headgate/engine";
import type { CallCompletion, GatewayVerdict } from "@headgate/schemas";
import {
  isInputRequiredResult,
  LOG_LEVEL_META_KEY,
  type Notification,
  ProtocolError,
  ProtocolErrorCode,
  type Request,
  type Result,
  type ServerContext,
} from "@modelcontextprotocol/server";
import { stringify } from "safe-stable-stringify";
import { openJson } from "../../firewall/arguments.ts";
import type { Caller } from "../../firewall/caller.ts";
import type { Replacement } from "../../firewall/outputs.ts";
import { signatureFor } from "../../firewall/permissions.ts";
import { gatewayLimits } from "../../limits.ts";
import { Refusal } from "../../refusal.ts";
import type { Conversation } from "./conversation.ts";
import { answerFor, denialOf, failure } from "./denials.ts";
import type { Ask, Ending, Exchange } from "./exchange.ts";
import { judge, record, type Use } from "./judging.ts";
import { passOn } from "./notices.ts";
import type { Pause } from "./pauses.ts";
import { SwapFailure } from "./raw-values.ts";
import { ReferenceSwapper } from "./reference-swapper.ts";
import { argumentsOf, toolOf, withAdditions } from "./requests.ts";

const OWN_STATE = "headgate:";
const INPUT = "input";
const UNJUDGED: GatewayVerdict = {
  code: null,
  receiptId: null,
  safeAlternatives: [],
  swaps: [],
  inherited: { labels: [], receipts: [] },
};

export async function relay(
  conversation: Conversation,
  caller: Caller,
  request: Request,
  context: ServerContext,
): Promise<Result> {
  const { front, upstream, pauses } = conversation;
  const { method } = request;
  const args = argumentsOf(request);
  const use = {
    front,
    caller,
    route: upstream.route,
    tool: toolOf(request),
    toolCallId: `tc_${randomBytes(6).toString("hex")}`,
    arguments: args,
  };
  const { inputResponses } = context.mcpReq;
  const requestState = context.mcpReq.requestState<string>();
  const pauseKey = (state = ""): string => hash("sha256", stringify([method, use.tool, args, state]));
  const pause = inputResponses || requestState !== undefined ? pauses.take(pauseKey(requestState)) : undefined;
  if (!pause && requestState?.startsWith(OWN_STATE))
    throw new ProtocolError(ProtocolErrorCode.InvalidParams, "Invalid or expired requestState");

  let exchange = pause?.waiting?.exchange;
  let gatewayVerdict = UNJUDGED;
  let isPaused = false;
  const cancel = (): void => exchange?.fail("was not waited for: the client cancelled the call");
  context.mcpReq.signal.addEventListener("abort", cancel);
  try {
    // A state that this front has not seen come from the upstream may be the client's own writing.
    const judged = withAdditions(args, { $input: inputResponses, $state: pause ? undefined : requestState });
    const checked = await judge(use, method, judged, pause?.consent ?? null);
    if (!checked.verdict.allowed) return answerFor(method, denialOf(checked.verdict, checked.gatewayVerdict));
    gatewayVerdict = checked.gatewayVerdict ?? UNJUDGED;
    const { revealed, swapper } = swapIn(use, args, gatewayVerdict);
    exchange = pause?.waiting
      ? resume(pause.waiting, inputResponses?.[INPUT])
      : start(conversation, caller, request, revealed, context);
    if (context.mcpReq.signal.aborted) cancel();

    const step = await untilNews(exchange, (notification) => passOn(use, swapper.swap(notification), context));
    const result = await settle(use, method, step, swapper, gatewayVerdict);
    const round = (pause?.round ?? 0) + 1;
    if (isInputRequiredResult(result) && round <= gatewayLimits.roundsMax) {
      const fresh = consentOf(checked.verdict.flow);
      const consent = fresh.approvals > 0 ? fresh : (pause?.consent ?? fresh);
      pauses.put(pauseKey(result.requestState), {
        consent,
        round,
        requestId: context.mcpReq.id,
        waiting: step.kind === "ask" ? { exchange, ask: step } : null,
      });
      isPaused = true;
    }
    return result;
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    return answerFor(method, failure("UNAVAILABLE", error.message, gatewayVerdict.receiptId));
  } finally {
    context.mcpReq.signal.removeEventListener("abort", cancel);
    if (!isPaused) exchange?.fail("was not waited for");
  }
}

function swapIn(
  { front, caller, tool, route }: Use,
  args: JsonObject,
  { swaps }: GatewayVerdict,
): { revealed: JsonObject; swapper: ReferenceSwapper } {
  const revealed = withSwaps(args, swaps, (sealed) => openJson(front.sealer, caller.sender.tenant, sealed));
  const valueAt = (root: JsonObject, path: readonly string[]): Json =>
    path.reduce((inner: Json, step) => Reflect.get(Object(inner), step), root);
  const presented = swaps.map(({ path }) => [valueAt(revealed, path), String(valueAt(args, path))] as const);
  return { revealed, swapper: new ReferenceSwapper(signatureFor(front, caller, tool, route).issues, presented) };
}

/** Only what was judged goes on: the rest of a client's `_meta` could carry data past the policy. */
function start(
  conversation: Conversation,
  { sender: { traceparent } }: Caller,
  { method, params }: Request,
  args: JsonObject,
  { mcpReq }: ServerContext,
): Exchange {
  const passed = {
    ...(method === "tools/call"
      ? { name: params?.name, ...(params?.arguments !== undefined && { arguments: args }) }
      : args),
    inputResponses: mcpReq.inputResponses,
    requestState: mcpReq.requestState<string>(),
    ...(traceparent && { _meta: { traceparent } }),
  };
  const logLevel = mcpReq.envelope && Reflect.get(mcpReq.envelope, LOG_LEVEL_META_KEY);
  return conversation.start(
    { method, params: passed },
    { wantsProgress: mcpReq._meta?.progressToken !== undefined, logLevel },
  );
}

function resume({ exchange, ask }: NonNullable<Pause["waiting"]>, answer: unknown): Exchange {
  if (typeof answer !== "object" || answer === null)
    throw new ProtocolError(ProtocolErrorCode.InvalidParams, `inputResponses.${INPUT} is required`);
  ask.answer({ ...answer });
  return exchange;
}

async function untilNews(
  exchange: Exchange,
  onNotice: (notification: Notification) => Promise<void>,
): Promise<Ending | Ask> {
  for (;;) {
    const step = await exchange.next();
    if (step.kind !== "notice") return step;
    await onNotice(step.notification);
  }
}

/** Records how the call ended, and gives what the client may see of it. */
async function settle(
  use: Use,
  method: string,
  step: Ending | Ask,
  swapper: ReferenceSwapper,
  gatewayVerdict: GatewayVerdict,
): Promise<Result> {
  const { receiptId, inherited } = gatewayVerdict;
  const ended = (
    isFailure: boolean,
    summary: string,
    references: CallCompletion["references"] = [],
  ): CallCompletion => ({
    receiptId,
    isFailure,
    summary,
    inherited,
    references,
  });
  const stop = async (code: "UPSTREAM_FAILED" | "RESULT_WITHHELD", message: string): Promise<Result> => {
    if (receiptId !== null) await record(use, null, ended(true, message));
    return answerFor(method, failure(code, message, receiptId));
  };
  if (step.kind === "failure") return stop("UPSTREAM_FAILED", step.failure.message);
  try {
    if (step.kind === "error") {
      const { code, message, data } = swapper.swap({
        code: step.error.code,
        message: step.error.message,
        data: step.error.data,
      });
      const completion = ended(true, `JSON-RPC error ${code}`, sealed(use, swapper));
      const masked = await record(use, { message, data }, completion, { mayMask: true });
      const shown: { message: string; data: unknown } = masked ? JSON.parse(masked.json) : { message, data };
      throw new ProtocolError(code, shown.message, shown.data);
    }
    const result = swapper.swap(step.kind === "result" ? step.result : askingFor(step));
    const references = sealed(use, swapper);
    const summary = isInputRequiredResult(result)
      ? "Input was asked for"
      : `${Buffer.byteLength(JSON.stringify(result))} bytes, ${references.length} reference${references.length === 1 ? "" : "s"}`;
    // A request for input holds a schema and the server's state, which masking would break.
    const mayMask = !isInputRequiredResult(result);
    const masked = await record(use, result, ended(result.isError === true, summary, references), { mayMask });
    const shown = masked ? resultOf(masked) : result;
    return receiptId === null ? shown : { ...shown, _meta: { ...shown._meta, "headgate/receiptId": receiptId } };
  } catch (error) {
    if (!(error instanceof SwapFailure || error instanceof Refusal || error instanceof RangeError)) throw error;
    const why = error.name === "RangeError" ? "it nests too deeply" : error.message;
    return stop("RESULT_WITHHELD", `The upstream was called, but its answer is withheld: ${why}`);
  }
}

/** Only a tool's result has a place for the notice. */
function resultOf({ json, notice }: Replacement): Result {
  const result: Result = JSON.parse(json);
  const content = Reflect.get(result, "content");
  return Array.isArray(content) ? { ...result, content: [...content, { type: "text", text: notice }] } : result;
}

/** An older upstream's request to the client, as the newer protocol has it. The SDK turns it back for an older client. */
function askingFor({ request }: Ask): Result {
  return {
    resultType: "input_required",
    inputRequests: { [INPUT]: request },
    requestState: OWN_STATE + randomBytes(16).toString("base64url"),
  };
}

function sealed({ front, caller }: Use, swapper: ReferenceSwapper): CallCompletion["references"] {
  return swapper.issued.map(({ token, kind, labels, value }) => ({
    id: referenceId(token),
    referenceKind: kind,
    labels: [...labels],
    value: front.sealer.seal(caller.sender.tenant, Buffer.from(JSON.stringify({ value }))),
  }));
}
