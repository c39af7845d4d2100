/** Everything that comes before a tool runs: the check, the wait for votes, and the check with the grant. */

import type { Params } from "./arguments.ts";
import { type Connection, pause } from "./connection.ts";
import { CallRefused, RequestFailed } from "./errors.ts";
import {
  type Held,
  parseRequestStatus,
  parseVerdict,
  type RequestStatus,
  type StopReason,
  type Verdict,
} from "./responses.ts";

/** A call that is waiting for approval, as `onHold` is told of it. */
export type Hold = Held & { readonly tool: string; readonly toolCallId: string };

/** How a held call waits for approval. */
export type WaitOptions = {
  /** How long a held call waits for votes. 5 minutes by default; 0 does not wait, and `Infinity` waits to the end. */
  readonly waitMs?: number | undefined;
  /** Called for each request that holds a call. The wait begins when it has returned, and not at all if it throws. */
  readonly onHeld?: ((hold: Hold) => unknown) | undefined;
};

/** Remembers each held call's request id, by a digest of the call. A `Map` will do. */
export type RequestStore = {
  get(digest: string): string | null | undefined | Promise<string | null | undefined>;
  set(digest: string, requestId: string): unknown;
  delete(digest: string): unknown;
};

/** The fields that a check and its output share, and that a grant is bound to. */
export type CallIdentity = {
  readonly agent_key: string;
  readonly session_id: string;
  readonly tool_name: string;
  readonly route: string | undefined;
  readonly tool_params: Params;
};

/** One call of a guarded tool. */
export type Call = {
  readonly use: CallIdentity;
  readonly id: string;
  readonly role: string | undefined;
  readonly signal: AbortSignal;
  readonly waitMs: number;
  readonly onHeld: WaitOptions["onHeld"];
};

/** What a session gives each of its calls. */
export type SessionContext = {
  readonly connection: Connection;
  readonly requests: RequestStore;
  /** Whether to go on without Headgate after this error. */
  readonly failsOpen: (error: unknown) => boolean;
};

const POLL_MS = 25_000;
/** The shortest time between two polls. A server that is stopping answers a poll at once. */
const POLL_GAP_MS = 250;
const CALL_ID_CHARS_MAX = 256;
const TRANSIENT: readonly RequestFailed["reason"][] = ["unreachable", "timeout", "unavailable"];

/** Checks a call, and waits for approval if it is held. It resolves if the tool may run. */
export async function checkCall(context: SessionContext, call: Call): Promise<void> {
  const { connection, requests } = context;
  const digest = await digestOf(call.use);
  // Without its grant, the repeat of an approved call would open a new request.
  const earlierId = await requests.get(digest);
  let verdict: Verdict;
  try {
    verdict = await check(connection, call, earlierId ? await grantOf(connection, call, earlierId) : undefined);
  } catch (error) {
    if (!earlierId && context.failsOpen(error)) return;
    throw error;
  }

  const deadlineMs = performance.now() + call.waitMs;
  let requestId = earlierId ?? null;
  while (verdict.kind === "held") {
    const { kind, adviceOfRules, ...held } = verdict;
    requestId = held.requestId;
    await requests.set(digest, requestId);
    await call.onHeld?.({ ...held, tool: call.use.tool_name, toolCallId: call.id });
    const current = await awaitVotes(connection, call, requestId, deadlineMs);
    if (current.status === "pending") throw unapproved(call, held, current);
    // The rest of the advice says to have the request approved, and it is too late for that.
    if (current.status !== "approved") throw unapproved(call, { ...held, advice: adviceOfRules }, current);
    verdict = await check(connection, call, current.grant);
  }
  if (verdict.kind === "blocked") throw refusal(call, "blocked", "Headgate blocked it.", verdict, requestId);
  if (requestId) await requests.delete(digest);
  call.signal.throwIfAborted();
}

export function fieldsOf({ use, id }: Call): CallIdentity & { readonly tool_call_id: string } {
  return { ...use, tool_call_id: id.slice(0, CALL_ID_CHARS_MAX) };
}

async function check(connection: Connection, call: Call, grant: string | undefined): Promise<Verdict> {
  const body = JSON.stringify({ ...fieldsOf(call), user_role: call.role, approval_grant: grant });
  return parseVerdict(await connection.send({ path: "/v1/shield/tool/check", body, signal: call.signal }));
}

async function poll(
  connection: Connection,
  { signal }: Call,
  requestId: string,
  pollMs: number,
): Promise<RequestStatus> {
  const path = `/v1/tenant/me/agentic/approvals/${encodeURIComponent(requestId)}/wait?timeout=${pollMs / 1000}`;
  return parseRequestStatus(await connection.send({ path, signal, pollMs }));
}

async function grantOf(connection: Connection, call: Call, requestId: string): Promise<string | undefined> {
  try {
    const current = await poll(connection, call, requestId, 0);
    return current.status === "approved" ? current.grant : undefined;
  } catch (error) {
    // A store may outlast the week for which the server keeps a request.
    if (error instanceof RequestFailed && error.status === 404) return undefined;
    throw error;
  }
}

async function awaitVotes(
  connection: Connection,
  call: Call,
  requestId: string,
  deadlineMs: number,
): Promise<RequestStatus> {
  const leftMs = (): number => Math.max(0, Math.ceil(deadlineMs - performance.now()));
  while (leftMs() > 0) {
    let gapMs = POLL_GAP_MS;
    try {
      const current = await poll(connection, call, requestId, Math.min(POLL_MS, leftMs()));
      if (current.status !== "pending") return current;
    } catch (error) {
      // An approval can take minutes, and the request survives a restart of the server, so keep polling.
      if (!(error instanceof RequestFailed && TRANSIENT.includes(error.reason))) throw error;
      gapMs = Math.max(gapMs, error.retryAfterMs ?? 0);
      if (gapMs >= leftMs()) throw error;
    }
    await pause(Math.min(gapMs, leftMs()), call.signal);
  }
  return { status: "pending" };
}

function unapproved(call: Call, held: Held, current: Exclude<RequestStatus, { status: "approved" }>): CallRefused {
  const request = `Approval request ${held.requestId}`;
  // The server wrote its message while the request was pending.
  const stopReason = { ...held, message: held.message.replace(` ${request} is pending.`, "") };
  const refused = (reason: CallRefused["reason"], what: string): CallRefused =>
    refusal(call, reason, `${request} ${what}`, stopReason, held.requestId);
  switch (current.status) {
    case "denied":
      return refused("denied", `was denied${current.reason ? `: ${JSON.stringify(current.reason)}` : ""}.`);
    case "expired":
      return refused("expired", "has expired.");
    case "consumed":
      return refused("blocked", "was used by an identical call.");
    case "pending":
      return refused("pending", "is pending.");
  }
}

function refusal(
  { use: { tool_name: tool }, id }: Call,
  reason: CallRefused["reason"],
  what: string,
  { message, advice, ruleIds }: StopReason,
  requestId: string | null,
): CallRefused {
  return new CallRefused(`${tool} did not run. ${what} ${message}\n${advice}`.trimEnd(), {
    reason,
    tool,
    toolCallId: id,
    requestId,
    ruleIds,
  });
}

async function digestOf(use: CallIdentity): Promise<string> {
  const digest = await crypto.subtle.digest("SHA-256", new TextEncoder().encode(JSON.stringify(use)));
  return Array.from(new Uint8Array(digest), (byte) => byte.toString(16).padStart(2, "0")).join("");
}
