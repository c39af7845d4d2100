/** Everything that comes before a tool runs: the check, the wait for votes, and the check with the grant. */
import { type Held, type Objection, type Standing, standingIn, type Verdict, verdictIn } from "./answers.ts";
import type { Params } from "./arguments.ts";
import { type Connection, pause } from "./connection.ts";
import { CallRefused, RequestFailed } from "./errors.ts";

export type Hold = Held & { readonly tool: string; readonly toolCallId: string };

export type WaitOptions = {
  /** How long a held call waits for votes. 5 minutes by default; 0 does not wait, and `Infinity` waits to the end. */
  readonly waitMs?: number | undefined;
  /** Told of each request that holds a call. The wait begins when it has returned, and not at all if it throws. */
  readonly onHeld?: ((hold: Hold) => unknown) | undefined;
};

/** From the digest of a held call to its request's id. A `Map` is one. */
export type RequestStore = {
  get(digest: string): string | null | undefined | Promise<string | null | undefined>;
  set(digest: string, requestId: string): unknown;
  delete(digest: string): unknown;
};

/** The fields that a check and its output share, and that a grant is bound to. */
export type Use = {
  readonly agent_key: string;
  readonly session_id: string;
  readonly tool_name: string;
  readonly route: string | undefined;
  readonly tool_params: Params;
};

export type Call = {
  readonly use: Use;
  readonly id: string;
  readonly role: string | undefined;
  readonly signal: AbortSignal;
  readonly waitMs: number;
  readonly onHeld: WaitOptions["onHeld"];
};

export type Gate = {
  readonly connection: Connection;
  readonly requests: RequestStore;
  /** Whether to go on without Headgate after this error. */
  readonly failsOpen: (error: unknown) => boolean;
};

const POLL_MS = 25_000;
/** A server that is stopping answers a poll at once. */
const POLL_GAP_MS = 250;
const CALL_ID_CHARS_MAX = 256;
const PASSING: readonly RequestFailed["reason"][] = ["unreachable", "timeout", "unavailable"];

/** Resolves if the tool may run. */
export async function admit(gate: Gate, call: Call): Promise<void> {
  const { connection, requests } = gate;
  const digest = await digestOf(call.use);
  // Without its grant, the repeat of an approved call would open a new request.
  const earlierId = await requests.get(digest);
  let verdict: Verdict;
  try {
    verdict = await check(connection, call, earlierId ? await grantOf(connection, call, earlierId) : undefined);
  } catch (error) {
    if (!earlierId && gate.failsOpen(error)) return;
    throw error;
  }

  const deadlineMs = performance.now() + call.waitMs;
  let requestId = earlierId ?? null;
  while (verdict.kind === "held") {
    const { kind, adviceOfRules, ...held } = verdict;
    requestId = held.requestId;
    await requests.set(digest, requestId);
    await call.onHeld?.({ ...held, tool: call.use.tool_name, toolCallId: call.id });
    const standing = await awaitVotes(connection, call, requestId, deadlineMs);
    if (standing.status === "pending") throw unapproved(call, held, standing);
    // The rest of the advice is to have the request approved, and it is too late for that.
    if (standing.status !== "approved") throw unapproved(call, { ...held, advice: adviceOfRules }, standing);
    verdict = await check(connection, call, standing.grant);
  }
  if (verdict.kind === "blocked") throw refusal(call, "blocked", "Headgate blocked it.", verdict, requestId);
  if (requestId) await requests.delete(digest);
  call.signal.throwIfAborted();
}

export function fieldsOf({ use, id }: Call): Use & { readonly tool_call_id: string } {
  return { ...use, tool_call_id: id.slice(0, CALL_ID_CHARS_MAX) };
}

async function check(connection: Connection, call: Call, grant: string | undefined): Promise<Verdict> {
  const body = JSON.stringify({ ...fieldsOf(call), user_role: call.role, approval_grant: grant });
  return verdictIn(await connection.send({ path: "/v1/shield/tool/check", body, signal: call.signal }));
}

async function poll(connection: Connection, { signal }: Call, requestId: string, pollMs: number): Promise<Standing> {
  const path = `/v1/tenant/me/agentic/approvals/${encodeURIComponent(requestId)}/wait?timeout=${pollMs / 1000}`;
  return standingIn(await connection.send({ path, signal, pollMs }));
}

async function grantOf(connection: Connection, call: Call, requestId: string): Promise<string | undefined> {
  try {
    const standing = await poll(connection, call, requestId, 0);
    return standing.status === "approved" ? standing.grant : undefined;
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
): Promise<Standing> {
  const leftMs = (): number => Math.max(0, Math.ceil(deadlineMs - performance.now()));
  while (leftMs() > 0) {
    let gapMs = POLL_GAP_MS;
    try {
      const standing = await poll(connection, call, requestId, Math.min(POLL_MS, leftMs()));
      if (standing.status !== "pending") return standing;
    } catch (error) {
      // People take minutes, and the request outlasts a restart of the server.
      if (!(error instanceof RequestFailed && PASSING.includes(error.reason))) throw error;
      gapMs = Math.max(gapMs, error.retryAfterMs ?? 0);
      if (gapMs >= leftMs()) throw error;
    }
    await pause(Math.min(gapMs, leftMs()), call.signal);
  }
  return { status: "pending" };
}

function unapproved(call: Call, held: Held, standing: Exclude<Standing, { status: "approved" }>): CallRefused {
  const request = `Approval request ${held.requestId}`;
  // The server wrote its message while the request was pending.
  const objection = { ...held, message: held.message.replace(` ${request} is pending.`, "") };
  const refused = (reason: CallRefused["reason"], what: string): CallRefused =>
    refusal(call, reason, `${request} ${what}`, objection, held.requestId);
  switch (standing.status) {
    case "denied":
      return refused("denied", `was denied${standing.reason ? `: ${JSON.stringify(standing.reason)}` : ""}.`);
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
  { message, advice, ruleIds }: Objection,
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

async function digestOf(use: Use): Promise<string> {
  const digest = await crypto.subtle.digest("SHA-256", new TextEncoder().encode(JSON.stringify(use)));
  return Array.from(new Uint8Array(digest), (byte) => byte.toString(16).padStart(2, "0")).join("");
}
