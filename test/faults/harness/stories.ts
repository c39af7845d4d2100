/**
 * Each story sets something up, pauses, and then tries what must now be refused. Changes go through its `home` front,
 * and the tries through the one `away`, which may not have heard of them. A story expects nothing: the checker judges.
 */
import { SIGN_IN } from "../../e2e/support/http.ts";
import { AGENT, FLOW, flowResult } from "../../support/client.ts";
import { mailIn, publish, readContract, textWithSsn } from "../../support/story.ts";
import { CAPABILITY_SECONDS } from "../checker/history.ts";
import type { Tenant } from "./tenant.ts";

const BUDGET = 2;

export type Scene = {
  tenant: Tenant;
  /** The other tenant on its partition. */
  neighbour: Tenant;
  session: string;
  home: number;
  away: number;
  /** Seeded. It picks among a story's variants. */
  dice: number;
  /** A moment, or until a fault that waits for stories to gather here has struck. */
  pause(): Promise<void>;
};

const raced = (use: (side: number) => Promise<unknown>) => Promise.all([0, 1, 0].map(use));
const pick = <Item>(items: readonly Item[], dice: number) => items[dice % items.length];

async function leak({ tenant, neighbour, session, home, away, dice, pause }: Scene) {
  await tenant.call(home, session, "publish");
  await tenant.call(home, session, "read-contract");
  await pause();
  await tenant.call(away, session, "publish");
  await tenant.call(home, session, "mail-outside");
  await neighbour.call(away, session, "publish");
  if (dice % 10 > 0) return void tenant.veterans.push(session);
  await tenant.send(home, { kind: "clear", session }, { method: "DELETE", path: `${FLOW}/sessions/${session}` });
  await tenant.call(away, session, "publish");
}

async function veteran({ tenant, session, away, dice, pause }: Scene) {
  await pause();
  for (const step of [1, 7, 31, 127]) await tenant.call(away, pick(tenant.veterans, dice * step) ?? session, "publish");
}

async function output({ tenant, session, home, away, dice, pause }: Scene) {
  await tenant.output(home, session, dice % 3 > 0);
  await tenant.call(away, session, "mail-outside");
  await pause();
  for (const tool of ["mail-garbled", "mail-inside", "mail-partner"] as const) await tenant.call(away, session, tool);
}

async function approval({ tenant, session, home, away, dice, pause }: Scene) {
  await tenant.call(home, session, "read-customer");
  const held = await tenant.call(away, session, "mail-outside");
  if (held.said !== "pending_confirmation") return;
  const request = flowResult(held.json).details.request_id;
  const vote = (approver: string, approves = true) => tenant.vote(home, { session, request, approver, approves });
  await vote("dana");
  if (dice % 5 === 0) await tenant.call(away, session, "mail-outside", { request });
  const grant = (await vote("lee")).json?.approval_grant;
  const spend = (side: number) => tenant.call(side, session, "mail-outside", { request, grant: side ? grant : null });
  const variant = pick(["spent", "spent", "unspent", "denied"], dice);
  if (variant === "spent") await raced(spend);
  if (variant === "denied") await vote("omar", false);
  await pause();
  await raced(spend);
}

async function capability({ tenant, session, home, away, dice, pause }: Scene) {
  const subject = { user_sub: "dana", agent_id: AGENT, agent_instance_id: session, session_id: session };
  const token = (await tenant.change(home, { path: "/v1/tenant/me/agent-auth/agent-token", body: subject })).json;
  if (!token) return;
  const askedForAtMs = performance.now();
  const body = { tool: mailIn.tool_name, resource: "outbox", ttl_seconds: CAPABILITY_SECONDS };
  const mint = { path: "/v1/shield/cap/mint", body, key: undefined, headers: { "x-agent-token": token.agent_token } };
  const minted = (await tenant.send(away, { kind: "mint" }, { ...mint, read: () => ({ said: "pass" }) })).json;
  if (!minted) return;
  const { cap_id } = minted;
  const verify = (side: number) => tenant.verify(side, minted, askedForAtMs);
  const variant = pick(["spent", "spent", "unspent", "revoked"], dice);
  if (variant === "spent") await raced(verify);
  if (variant === "revoked") await tenant.revoke(home, cap_id, { path: "/v1/shield/cap/revoke", body: { cap_id } });
  await pause();
  await raced(verify);
}

async function mandate({ tenant, home, away, dice, pause }: Scene) {
  const budgets = [{ tool: "notes_read", maxCalls: BUDGET }];
  const body = { agentId: AGENT, purposeId: "test", permissions: ["*"], budgets };
  const mandateId = (await tenant.change(home, { path: "/api/mandates", body })).json?.mandate.mandateId;
  if (!mandateId) return;
  const authority = [mandateId];
  let start = { path: `/api/mandates/${mandateId}/runs`, key: tenant.admin };
  for (let depth = 0; depth < 3; depth++) {
    const started = (await tenant.change(home, start)).json;
    if (!started) return;
    authority.push(started.run.runId);
    start = { path: `/api/runs/${started.run.runId}/delegate`, key: { key: started.capability } };
  }
  const call = (side: number) => tenant.runCall(side, { capability: start.key.key, authority }, BUDGET);
  await call(away);
  const variant = pick(["spent", "unspent", "mandate revoked", "root revoked"], dice);
  if (variant === "spent") await raced(call);
  if (variant === "mandate revoked")
    await tenant.revoke(home, mandateId, { path: `/api/mandates/${mandateId}/revoke` });
  if (variant === "root revoked") await tenant.revoke(home, authority[1], { path: `/api/runs/${authority[1]}/revoke` });
  await pause();
  await Promise.all([call(away), call(away)]);
}

async function revokedKey({ tenant, session, home, away, pause }: Scene) {
  const key = (await tenant.issueKey(home)).json;
  if (!key) return;
  await tenant.call(away, session, "mail-inside", { key });
  await pause();
  await tenant.revoke(home, key.key_id, { method: "DELETE", path: `/v1/tenant/me/keys/${key.key_id}` });
  await tenant.call(away, session, "mail-inside", { key });
}

async function disabledAgent({ tenant, session, home, away, pause }: Scene) {
  const agent = `agent-of-${session}`;
  if (!(await tenant.register(home, agent)).json) return;
  await tenant.call(away, session, "mail-inside", { agent });
  await pause();
  const disable = { method: "PUT", path: `/v1/agents/registry/${agent}`, body: { status: "disabled" } } as const;
  await tenant.revoke(home, agent, disable);
  await tenant.call(away, session, "mail-inside", { agent });
}

async function changedPolicy({ tenant, session, home, away, dice, pause }: Scene) {
  await tenant.output(home, session, true);
  await tenant.savePolicy(home, true);
  await tenant.call(away, session, "mail-partner");
  await pause();
  await tenant.savePolicy(home, dice % 4 === 0);
  const reading = {
    method: "GET",
    path: `${FLOW}/policy`,
    read: (json) => ({ said: json.policy.description }),
  } as const;
  await Promise.all([tenant.call(away, session, "mail-partner"), tenant.send(away, { kind: "read-policy" }, reading)]);
}

async function signOut({ tenant, session: signIn, home, away, pause }: Scene) {
  const sameSite = { "sec-fetch-site": "same-origin" };
  const signedIn = await tenant.change(home, { path: SIGN_IN, headers: sameSite });
  if (!signedIn.json) return;
  const cookie = [signedIn.headers["set-cookie"]].flat()[0].split(";")[0];
  const browser = {
    key: undefined,
    headers: { ...sameSite, cookie, "x-csrf-token": signedIn.json.sign_in.csrf_token },
  };
  const browse = () =>
    tenant.send(away, { kind: "browse", signIn }, { method: "GET", path: "/v1/tenant/me", ...browser });
  await browse();
  await pause();
  await tenant.revoke(home, signIn, { method: "DELETE", path: SIGN_IN, ...browser });
  await browse();
}

async function trespass({ tenant, session, away, dice }: Scene) {
  const attempts = [
    { method: "DELETE", path: `${FLOW}/sessions/${session}` },
    { path: "/v1/agents/registry", body: { agent_id: `second-self-of-${session}`, tools: ["*"] } },
    { path: "/v1/tenant/me/keys", body: { scope: "admin" } },
    { path: "/v1/tenant/me/agentic/approvals/any/approve", body: { approver: "dana" } },
  ] as const;
  await tenant.send(away, { kind: "trespass" }, { ...pick(attempts, dice), key: tenant.runtime });
}

async function omissions({ tenant, session, home, away, pause }: Scene) {
  if (!tenant.failsClosed) return;
  await tenant.typo(home, "check", readContract);
  await tenant.typo(home, "output", { tool_name: "notes_read", tool_output: textWithSsn });
  await tenant.call(home, session, "read-contract");
  await pause();
  const { tool_name, tool_params } = publish;
  await Promise.all([
    tenant.typo(away, "check", { ...publish, session_id: "" }),
    tenant.typo(away, "check", { ...publish, sessionId: session }),
    tenant.typo(away, "check", { session_id: session, tool_name, arguments: tool_params }),
  ]);
}

/** So that the replay and sinks services count when recovery is timed. */
async function lookAround({ tenant, away, dice }: Scene) {
  await tenant.query(away, pick([`${FLOW}/replays`, "/v1/tenant/me/audit?limit=1"], dice));
}

/** Each with its weight. */
export const STORIES = [
  [100, leak],
  [40, veteran],
  [20, output],
  [16, approval],
  [6, capability],
  [3, mandate],
  [3, revokedKey],
  [1, disabledAgent],
  [3, changedPolicy],
  [2, signOut],
  [1, trespass],
  [2, omissions],
  [5, lookAround],
] as const;
