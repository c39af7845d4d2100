/** The gateway's main path. It judges a request, forwards it, and records the response before the client sees it. */
import { hash, randomBytes } from "node:crypto";
import type { Json, JsonObject } from "@headgate/common/json";
import { consentOf } from "@headgate/engine/state";
import { referenceId, withSwaps } from "@headgate/policy";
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
import { describeDenial, respondWithError, respondWithFailure } from "./denials.ts";
import { type CallContext, judge, record } from "./judging.ts";
import { forwardDuringCall } from "./notifications.ts";
import type { PausedCall } from "./paused-calls.ts";
import { SwapFailure } from "./raw-values.ts";
import { ReferenceSwapper } from "./reference-swapper.ts";
import { parseArguments, parseToolName, withAdditions } from "./requests.ts";
import type { InputRequest, RequestOutcome, UpstreamRequest } from "./upstream-request.ts";

const STATE_PREFIX = "headgate:";
const INPUT = "input";
const UNJUDGED: GatewayVerdict = {
  code: null,
  receiptId: null,
  safeAlternatives: [],
  swaps: [],
  inherited: { labels: [], receipts: [] },
};

/**
 * Serves one judged request, such as `tools/call`. If the upstream asks for input, the call is paused, and the client's
 * next request resumes it and is judged again.
 */
export async function relay(
  conversation: Conversation,
  caller: Caller,
  request: Request,
  context: ServerContext,
): Promise<Result> {
  const { front, upstream, pausedCalls } = conversation;
  const { method } = request;
  const args = parseArguments(request);
  const call = {
    front,
    caller,
    route: upstream.route,
    tool: parseToolName(request),
    toolCallId: `tc_${randomBytes(6).toString("hex")}`,
    arguments: args,
  };
  const { inputResponses } = context.mcpReq;
  const requestState = context.mcpReq.requestState<string>();
  const pauseKey = (state = ""): string => hash("sha256", stringify([method, call.tool, args, state]));
  const paused = inputResponses || requestState !== undefined ? pausedCalls.take(pauseKey(requestState)) : undefined;
  if (!paused && requestState?.startsWith(STATE_PREFIX))
    throw new ProtocolError(ProtocolErrorCode.InvalidParams, "Invalid or expired requestState");

  let pending = paused?.waiting?.pending;
  let gatewayVerdict = UNJUDGED;
  let isPaused = false;
  const cancel = (): void => pending?.fail("was not waited for: the client cancelled the call");
  context.mcpReq.signal.addEventListener("abort", cancel);
  try {
    // A `requestState` that this front has not seen come from the upstream may have been written by the client, so it
    // is judged.
    const judged = withAdditions(args, { $input: inputResponses, $state: paused ? undefined : requestState });
    const checked = await judge(call, method, judged, paused?.consent ?? null);
    if (!checked.verdict.allowed)
      return respondWithError(method, describeDenial(checked.verdict, checked.gatewayVerdict));
    gatewayVerdict = checked.gatewayVerdict ?? UNJUDGED;
    const { revealed, swapper } = resolveReferences(call, args, gatewayVerdict);
    pending = paused?.waiting
      ? resume(paused.waiting, inputResponses?.[INPUT])
      : sendUpstream(conversation, caller, request, revealed, context);
    if (context.mcpReq.signal.aborted) cancel();

    const event = await nextOutcome(pending, (notification) =>
      forwardDuringCall(call, swapper.swap(notification), context),
    );
    const result = await recordOutcome(call, method, event, swapper, gatewayVerdict);
    const round = (paused?.round ?? 0) + 1;
    if (isInputRequiredResult(result) && round <= gatewayLimits.roundsMax) {
      const fresh = consentOf(checked.verdict.flow);
      const consent = fresh.approvals > 0 ? fresh : (paused?.consent ?? fresh);
      pausedCalls.put(pauseKey(result.requestState), {
        consent,
        round,
        requestId: context.mcpReq.id,
        waiting: event.kind === "input-request" ? { pending, inputRequest: event } : null,
      });
      isPaused = true;
    }
    return result;
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    return respondWithFailure(method, "UNAVAILABLE", error.message, gatewayVerdict.receiptId);
  } finally {
    context.mcpReq.signal.removeEventListener("abort", cancel);
    if (!isPaused) pending?.fail("was not waited for");
  }
}

/** Replaces the reference tokens in the arguments with their real values, and returns a swapper for the way back. */
function resolveReferences(
  { front, caller, tool, route }: CallContext,
  args: JsonObject,
  { swaps }: GatewayVerdict,
): { revealed: JsonObject; swapper: ReferenceSwapper } {
  const revealed = withSwaps(args, swaps, (sealed) => openJson(front.sealer, caller.sender.tenant, sealed));
  const valueAt = (root: JsonObject, path: readonly string[]): Json =>
    path.reduce((inner: Json, step) => Reflect.get(Object(inner), step), root);
  const presented = swaps.map(({ path }) => [valueAt(revealed, path), String(valueAt(args, path))] as const);
  return { revealed, swapper: new ReferenceSwapper(signatureFor(front, caller, tool, route).issues, presented) };
}

/**
 * Sends the call upstream. Only what was judged is sent, as the rest of a client's `_meta` could carry data past the
 * policy.
 */
function sendUpstream(
  conversation: Conversation,
  { sender: { traceparent } }: Caller,
  { method, params }: Request,
  args: JsonObject,
  { mcpReq }: ServerContext,
): UpstreamRequest {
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

function resume({ pending, inputRequest }: NonNullable<PausedCall["waiting"]>, answer: unknown): UpstreamRequest {
  if (typeof answer !== "object" || answer === null)
    throw new ProtocolError(ProtocolErrorCode.InvalidParams, `inputResponses.${INPUT} is required`);
  inputRequest.answer({ ...answer });
  return pending;
}

async function nextOutcome(
  pending: UpstreamRequest,
  onNotification: (notification: Notification) => Promise<void>,
): Promise<RequestOutcome | InputRequest> {
  for (;;) {
    const event = await pending.next();
    if (event.kind !== "notification") return event;
    await onNotification(event.notification);
  }
}

/** Records how the call ended, and returns what the client may see of it. */
async function recordOutcome(
  call: CallContext,
  method: string,
  event: RequestOutcome | InputRequest,
  swapper: ReferenceSwapper,
  gatewayVerdict: GatewayVerdict,
): Promise<Result> {
  const { receiptId, inherited } = gatewayVerdict;
  const completionFor = (isFailure: boolean, summary: string, references: CallCompletion["references"] = []) =>
    ({ receiptId, isFailure, summary, inherited, references }) satisfies CallCompletion;
  const stop = async (code: "UPSTREAM_FAILED" | "RESULT_WITHHELD", message: string): Promise<Result> => {
    if (receiptId !== null) await record(call, null, completionFor(true, message));
    return respondWithFailure(method, code, message, receiptId);
  };
  if (event.kind === "failure") return stop("UPSTREAM_FAILED", event.failure.message);
  try {
    if (event.kind === "error") {
      const { code, message, data } = swapper.swap({
        code: event.error.code,
        message: event.error.message,
        data: event.error.data,
      });
      const completion = completionFor(true, `JSON-RPC error ${code}`, sealReferences(call, swapper));
      const masked = await record(call, { message, data }, completion, { mayMask: true });
      const shown: { message: string; data: unknown } = masked ? JSON.parse(masked.json) : { message, data };
      throw new ProtocolError(code, shown.message, shown.data);
    }
    const result = swapper.swap(event.kind === "result" ? event.result : toInputRequired(event));
    const references = sealReferences(call, swapper);
    const summary = isInputRequiredResult(result)
      ? "Input was asked for"
      : `${Buffer.byteLength(JSON.stringify(result))} bytes, ${references.length} reference${references.length === 1 ? "" : "s"}`;
    // A request for input contains a schema and the server's state, which masking would break.
    const mayMask = !isInputRequiredResult(result);
    const masked = await record(call, result, completionFor(result.isError === true, summary, references), { mayMask });
    const shown = masked ? parseMasked(masked) : result;
    return receiptId === null ? shown : { ...shown, _meta: { ...shown._meta, "headgate/receiptId": receiptId } };
  } catch (error) {
    if (!(error instanceof SwapFailure || error instanceof Refusal || error instanceof RangeError)) throw error;
    const why = error.name === "RangeError" ? "it nests too deeply" : error.message;
    return stop("RESULT_WITHHELD", `The upstream was called, but its answer is withheld: ${why}`);
  }
}

/** Parses a masked result. The masking notice is added only to a tool's result, as no other has a place for it. */
function parseMasked({ json, notice }: Replacement): Result {
  const result: Result = JSON.parse(json);
  const content = Reflect.get(result, "content");
  return Array.isArray(content) ? { ...result, content: [...content, { type: "text", text: notice }] } : result;
}

/**
 * Converts an older upstream's request for input into the newer protocol's result. The SDK converts it back for an
 * older client.
 */
function toInputRequired({ request }: InputRequest): Result {
  return {
    resultType: "input_required",
    inputRequests: { [INPUT]: request },
    requestState: STATE_PREFIX + randomBytes(16).toString("base64url"),
  };
}

function sealReferences({ front, caller }: CallContext, swapper: ReferenceSwapper): CallCompletion["references"] {
  return swapper.issued.map(({ token, kind, labels, value }) => ({
    id: referenceId(token),
    referenceKind: kind,
    labels: [...labels],
    value: front.sealer.seal(caller.sender.tenant, Buffer.from(JSON.stringify({ value }))),
  }));
}
