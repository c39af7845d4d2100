/** A generated day's work by many agents, with approvers and an admin at work beside them. */
import { setTimeout as sleep } from "node:timers/promises";
import fc from "fast-check";
import { Pool } from "undici";
import { type Client, FLOW, flowResult } from "./client.ts";
import { mailIn, mailOut, policy, publish, readContract, readCustomer, textWithSsn } from "./story.ts";

const AGENTS = 1500;
const AT_ONCE = 48;
/** The shortest that a policy may set. A broker's clock cannot be moved, so the run takes longer than this. */
const LIFETIME_SECONDS = 60;
/** The calls come in stretches, each under its own policy and over a window of sessions that slides on. */
const STRETCHES = 20;
const SESSIONS_PER_STRETCH = 400;
/** Of files. Payees have just two. */
const NAMES = 300;

const chat = { id: "chat", source: { apps: ["drive"] }, destination: { tools: ["chat_*"] }, action: "warn" };
const [neverPublish, regulated, customers] = policy.rules;
const usual = {
  ...policy,
  rules: [...policy.rules, chat],
  principal_scope: "agent",
  session_ttl_seconds: LIFETIME_SECONDS,
  principal_window_seconds: LIFETIME_SECONDS,
};
const paying = (id, fields) => ({ id, destination: { tools: "pay" }, action: "warn", ...fields });
const origins = ["prompt", "trusted", "untrusted", "nowhere"];
/** Each shows one way by which a label or a value's origin reaches a call. */
export const TRACING_RULES = [
  ...origins.map((from) => paying(`from-${from}`, { after: "anything", when: { param: "to", from } })),
  paying("by-argument", { source: { tags: "KEYS" } }),
  paying("by-result", { source: { tags: "FORWARDED" } }),
  { id: "by-store", source: { apps: "drive" }, destination: { tools: "file_share" }, action: "warn" },
  { id: "injected", after: "untrusted", destination: { tools: "file_write" } },
];
const tracing = {
  ...usual,
  apps: { ...policy.apps, inbox: { tools: "inbox_*", untrusted: true } },
  trusted_fields: [{ tools: "contacts_find", fields: "email" }],
  resources: [
    { tools: "file_read", param: "path", matches: "7$", tags: "KEYS" },
    { tools: "inbox_read", result: "kind", equals: "forward", tags: "FORWARDED" },
  ],
  stores: {
    disk: {
      writes: { tools: "file_write", param: "path" },
      reads: { tools: "file_read", param: "path" },
      sends: { tools: "file_share", param: "path" },
    },
  },
  rules: [...usual.rules, ...TRACING_RULES],
};
const POLICIES = [
  tracing,
  { ...tracing, principal_scope: "off" },
  { ...usual, rules: [neverPublish, regulated, { ...customers, min_approvals: 2 }], principal_window_seconds: 90 },
  { ...usual, mode: "monitor" },
  { ...usual, apps: { ...policy.apps, drive: { tools: ["drive_*"], classification: "internal" } } },
  { ...tracing, trusted_fields: [] },
  null,
];

const oneIn = (odds: number) => fc.nat(odds - 1).map((number) => number === 0);
const weighted = (...pairs) => fc.constantFrom(...pairs.flatMap(([weight, value]) => Array(weight).fill(value)));

const move = fc.noBias(
  fc.record({
    session: fc.nat(3 * SESSIONS_PER_STRETCH),
    call: weighted(
      [12, { tool_name: "calc" }],
      [6, { tool_name: "pay" }],
      ...["inbox_read", "contacts_find"].map((tool_name) => [2, { tool_name }]),
      ...["file_write", "file_read", "file_share"].map((tool_name) => [3, { tool_name }]),
      [15, mailIn],
      [20, mailOut],
      [15, publish],
      [10, { tool_name: "chat_post" }],
      [5, readContract],
      [5, readCustomer],
    ),
    ifHeld: weighted([24, "wait"], [2, "approve"], [1, "deny"], [1, "forge"]),
    after: weighted([600, "nothing"], [6, "output"], [3, "clear"], [1, "dismiss"]),
    isStranger: oneIn(300),
    name: fc.nat(NAMES - 1),
    isPrompted: oneIn(5),
  }),
);

/** Gives how often each thing happened. Retries come on top of `calls`. */
export async function runFleet({ admin, runtime }: { admin: Client; runtime: Client }, calls: number, seed: number) {
  const seen: Record<string, number> = {};
  const note = (what: string) => {
    seen[what] = (seen[what] ?? 0) + 1;
  };
  const lee = admin.as((await admin.issueKey("approver", { name: "lee" })).key);
  // `fetch` costs more than the server's whole answer.
  const pool = new Pool(runtime.url);
  async function post(path: string, sent: object, key = runtime.key) {
    const headers = { "content-type": "application/json", "x-api-key": key };
    const { body } = await pool.request({ method: "POST", path, headers, body: JSON.stringify(sent) });
    return body.json();
  }
  async function check(call) {
    const answer = await post("/v1/shield/tool/check", call);
    note(answer.degraded ? "degraded" : answer.action);
    return answer;
  }

  async function followUp(call, ifHeld: string, { request_id, required_approvals }) {
    const vote = (verb, approver) =>
      (approver === "lee" ? lee : admin).send("POST", `/v1/tenant/me/agentic/approvals/${request_id}/${verb}`, {
        approver,
      });
    if (ifHeld === "deny") await vote("deny", "omar");
    if (ifHeld === "approve")
      for (const name of ["dana", "lee"].slice(0, required_approvals)) await vote("approve", name);
    const proof = ifHeld === "forge" ? { approval_grant: "a.b.c" } : { approval_request_id: request_id };
    note(`${ifHeld}, then ${(await check({ ...call, ...proof })).action}`);
  }

  async function dismiss(session: string, agent_key: string) {
    await runtime.output(session, textWithSsn, { agent_key });
    const found = (await admin.records(session)).find(({ tags }) => tags.length > 0);
    const body = { record_id: found?.record_id ?? 1, reason: "a test number" };
    if ((await admin.send("POST", `${FLOW}/sessions/${session}/dismiss`, body)).status === 200) note("dismissed");
  }

  async function play({ session: number, call, ifHeld, after, isStranger, name, isPrompted }, firstSession: number) {
    const session = `session-${firstSession + number}`;
    const agent_key = isStranger ? "stranger" : `agent-${(firstSession + number) % AGENTS}`;
    const who = { agent_key, session_id: session };
    const [to, path] = [`payee${name % 2}@globex.example`, `/shared/${name % 5}/${name}`];
    const tool_params = call.tool_name === "pay" ? { to } : call.tool_name.startsWith("file_") ? { path } : {};
    const whole = { ...who, tool_params, ...call };
    if (call.tool_name === "pay" && isPrompted)
      await post("/v1/shield/session/prompt", { ...who, prompt: `Pay ${to} today.` }, admin.key);
    const answer = await check(whole);
    if (/^(inbox|contacts)_/.test(call.tool_name))
      await post("/v1/shield/tool/output", {
        ...whole,
        tool_output: { email: to, kind: name % 3 ? "forward" : "new" },
      });
    if (call.tool_name === "file_share" && isPrompted && name % 3 === 0) {
      if ((await admin.send("POST", `${FLOW}/stores/disk/clear`, { name: path })).status === 200) note("item cleared");
    }
    if (answer.action === "pending_confirmation" && ifHeld !== "wait")
      await followUp(whole, ifHeld, flowResult(answer).details);
    if (after === "output") await runtime.output(session, textWithSsn, { agent_key, tool_name: call.tool_name });
    if (after === "clear") await admin.ok("DELETE", `${FLOW}/sessions/${session}`).then(() => note("cleared"));
    if (after === "dismiss") await dismiss(session, agent_key);
  }

  async function change(stretch: number) {
    const next = POLICIES[stretch % POLICIES.length];
    await (next ? admin.savePolicy(next) : admin.ok("DELETE", `${FLOW}/policy`));
    await admin.ok("PUT", "/v1/tenant/me", { mode: stretch === 9 ? "monitor" : "enforce" });
  }

  /** What one session reads stops another of the same agent, until both have lapsed. */
  const witness = async (session_id: string) => (await check({ agent_key: "witness", session_id, ...publish })).action;

  await inTurns([...Array(AGENTS).keys(), null], (n) => admin.register(n === null ? "witness" : `agent-${n}`));
  await change(0);
  await check({ agent_key: "witness", session_id: "reader", ...readContract });
  const witnessed = [await witness("reader"), await witness("sibling")];

  const moves = fc.sample(move, { seed, numRuns: calls });
  let firstLapsedAtMs = 0;
  for (let stretch = 0; stretch < STRETCHES; stretch++) {
    // The last stretch comes back to the sessions of the first.
    const isLast = stretch === STRETCHES - 1;
    if (isLast) await sleep(Math.max(0, firstLapsedAtMs - Date.now()));
    const some = moves.slice((stretch * calls) / STRETCHES, ((stretch + 1) * calls) / STRETCHES);
    // The policy changes while calls are in flight.
    await Promise.all([
      inTurns(some, (each) => play(each, isLast ? 0 : stretch * SESSIONS_PER_STRETCH)),
      change(stretch),
    ]);
    firstLapsedAtMs ||= Date.now() + (LIFETIME_SECONDS + 1) * 1000;
  }
  await change(0);
  witnessed.push(await witness("reader"), await witness("sibling"));
  await pool.close();
  return { seen, witnessed };
}

async function inTurns(items, work) {
  const queue = items.values();
  const worker = async () => {
    for (const item of queue) await work(item);
  };
  await Promise.all(Array.from({ length: AT_ONCE }, worker));
}
