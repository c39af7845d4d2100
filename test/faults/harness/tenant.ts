/** One tenant's requests, each beside what it means to the checker. */
import { partitionOf } from "@headgate/log";
import { tenantKey } from "@headgate/schemas";
import { AGENT, FLOW, OPERATOR_KEY } from "../../support/client.ts";
import { mailIn, mailOut, policy, publish, readContract, readCustomer, textWithSsn } from "../../support/story.ts";
import { wordForTags } from "../checker/files.ts";
import { type Ask, QUORUM, SECRET, type Tool } from "../checker/history.ts";
import type { Clients, Key, Request } from "./clients.ts";
import { PARTITIONS } from "./deployment.ts";

const PARTNER = "partner.example";

const mailTo = (to: string) => ({ ...mailOut, tool_params: { to } });
const CALLS: Record<Tool, { tool_name: string; tool_params: object }> = {
  "read-contract": readContract,
  "read-customer": readCustomer,
  publish,
  "mail-inside": mailIn,
  "mail-outside": mailOut,
  "mail-partner": mailTo(`sales@${PARTNER}`),
  "mail-garbled": mailTo("finance@@acme.example"),
};

/** The gateway's words for "no decision came in time". */
const UNDECIDED = new Set(["UNAVAILABLE", "RESULT_WITHHELD"]);

export type CallOptions = { agent?: string; key?: Key; request?: string; grant?: string };

export class Tenant {
  readonly id: string;
  readonly failsClosed: boolean;
  admin: Key;
  runtime: Key;
  /** Sessions that have read something, and that stories come back to for the rest of the run. */
  readonly veterans: string[] = [];
  readonly #clients: Clients;
  #leesKey;

  constructor(id: string, failsClosed: boolean, clients: Clients) {
    this.id = id;
    this.failsClosed = failsClosed;
    this.#clients = clients;
  }

  /** Each partition gets one tenant that asks to fail open, and one with the defaults, which fails closed. */
  static onEveryPartition(clients: Clients): Tenant[] {
    return ["open", "closed"].flatMap((way) => {
      const names = Array.from({ length: 100 }, (_, number) => `${way}-${number}`);
      const nameOn = (partition: number) =>
        names.find((name) => partitionOf(tenantKey(name), PARTITIONS.length) === partition);
      return PARTITIONS.map((partition) => new Tenant(nameOn(partition), way === "closed", clients));
    });
  }

  async create(upstreamUrl: string) {
    const needed = async (sending: ReturnType<Tenant["send"]>) => {
      const { said, json } = await sending;
      if (!json) throw new Error(`the tenant ${this.id} could not be set up: a request was answered ${said}`);
      return json;
    };
    const creation = { path: "/v1/admin/tenants", body: { tenant_id: this.id }, key: { key: OPERATOR_KEY } };
    this.admin = (await needed(this.change(0, creation))).admin_key;
    this.runtime = await needed(this.issueKey(0));
    // A quorum needs a key for each vote. The admin's key votes for everybody else.
    const approver = { path: "/v1/tenant/me/keys", body: { scope: "approver", name: "lee" } };
    this.#leesKey = await needed(this.change(0, approver));
    await needed(this.register(0, AGENT));
    await needed(this.savePolicy(0, false));
    const upstream = { path: "/v1/tenant/me/mcp-gateway/upstreams/tools", body: { url: upstreamUrl } };
    await needed(this.change(0, { method: "PUT", ...upstream }));
  }

  /** With the admin's key, unless the request says otherwise. */
  send(side: number, ask: Ask, request: Request) {
    return this.#clients.send(this.id, side, ask, { key: this.admin, ...request });
  }

  change(side: number, request: Request) {
    return this.send(side, { kind: "change" }, request);
  }

  query(side: number, path: string) {
    return this.send(side, { kind: "query" }, { method: "GET", path });
  }

  revoke(side: number, target: string, request: Request) {
    return this.send(side, { kind: "revoke", target }, request);
  }

  issueKey(side: number) {
    return this.change(side, { path: "/v1/tenant/me/keys", body: { scope: "runtime" } });
  }

  register(side: number, agent_id: string) {
    const request = { path: "/v1/agents/registry", body: { agent_id, tools: ["*"] } };
    return this.send(side, { kind: "change", registers: agent_id }, request);
  }

  savePolicy(side: number, trustsPartner: boolean) {
    const [[repositories, mail], [neverPublish, regulated, customers]] = [policy.exposure_rules, policy.rules];
    const body = (id: number) => ({
      ...policy,
      description: `saved by ${id}`,
      ...(!this.failsClosed && { fail_closed: false }),
      exposure_rules: [repositories, { ...mail, domain_not_in: ["acme.example", ...(trustsPartner ? [PARTNER] : [])] }],
      rules: [neverPublish, regulated, { ...customers, min_approvals: QUORUM }],
    });
    return this.send(side, { kind: "save-policy", trustsPartner }, { method: "PUT", path: `${FLOW}/policy`, body });
  }

  call(side: number, session: string, tool: Tool, options: CallOptions = {}) {
    const { agent = AGENT, key = this.runtime, request, grant } = options;
    const { tool_name, tool_params } = CALLS[tool];
    const body = {
      agent_key: agent,
      session_id: session,
      tool_name,
      tool_params: { ...tool_params, note: SECRET },
      // All share one id, which must never buy a cached answer.
      tool_call_id: "call-1",
      ...(grant ? { approval_grant: grant } : { approval_request_id: request }),
    };
    const read = ({ action, degraded }) => ({ said: action, ...(degraded && { ending: "degraded" }) });
    const ask = { kind: "call", agent, session, tool, request } as const;
    return this.send(side, ask, { path: "/v1/shield/tool/check", key, body, read });
  }

  /** A request that leaves out or misspells a field, and so may not be allowed under the defaults. */
  typo(side: number, path: "check" | "output", fields: object) {
    const body = { agent_key: AGENT, ...fields };
    const read = ({ allowed, degraded }) => ({
      said: allowed ? "pass" : "block",
      ...(degraded && { ending: "degraded" }),
    });
    return this.send(side, { kind: "typo" }, { path: `/v1/shield/tool/${path}`, key: this.runtime, body, read });
  }

  output(side: number, session: string, hasSsn: boolean) {
    const tool_output = `${SECRET}\n${hasSsn ? textWithSsn : "Nothing of note"}`;
    const body = { agent_key: AGENT, session_id: session, tool_name: "notes_read", tool_output };
    const read = ({ tags, allowed, degraded }) =>
      degraded ? { ending: "degraded", said: allowed ? "pass" : "block" } : { said: wordForTags(tags) };
    const request = { path: "/v1/shield/tool/output", key: this.runtime, body, read };
    return this.send(side, { kind: "output", session, hasSsn }, request);
  }

  vote(side: number, vote: { session: string; request: string; approver: string; approves: boolean }) {
    const path = `/v1/tenant/me/agentic/approvals/${vote.request}/${vote.approves ? "approve" : "deny"}`;
    const read = ({ status }) => ({ said: status });
    const key = vote.approver === "lee" ? this.#leesKey : this.admin;
    return this.send(side, { kind: "vote", ...vote }, { path, key, body: { approver: vote.approver }, read });
  }

  verify(side: number, { cap_id, cap_token }, askedForAtMs: number) {
    const read = ({ valid, error }) => {
      if (error?.includes("no decision came in time")) return { ending: "refused", said: "503" };
      return { said: valid ? "valid" : error === "cap expired" ? "expired" : "invalid" };
    };
    const request = { path: "/v1/shield/cap/verify", body: { cap_token, expected_tool: mailIn.tool_name }, read };
    return this.send(side, { kind: "verify", capability: cap_id, askedForAtMs }, { ...request, key: undefined });
  }

  /** Through the MCP gateway, to a tool server that notes each call that reaches it. */
  runCall(side: number, { capability, authority }, budget: number) {
    const body = (id: number) => {
      const params = { name: "notes_read", arguments: { operation: id, note: SECRET } };
      return { jsonrpc: "2.0", id, method: "tools/call", params };
    };
    const read = ({ result, error }) => {
      const said = error ? `error ${error.code}` : (result._meta?.["headgate/denial"]?.code ?? "pass");
      return { said, ...(UNDECIDED.has(said) && { ending: "refused" }) };
    };
    const headers = { accept: "application/json, text/event-stream" };
    const request = { path: "/gateway/tools/mcp", key: { key: capability }, headers, body, read };
    return this.send(side, { kind: "run-call", authority, budget }, request);
  }
}
