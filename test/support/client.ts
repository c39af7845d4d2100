/** An HTTP client for tests, which speaks with one key. */

import { randomUUID } from "node:crypto";

export const ADMIN_KEY = "test-admin-key";
export const RUNTIME_KEY = "test-runtime-key";
export const OPERATOR_KEY = "test-operator-key";
export const FLOW = "/v1/tenant/me/flow-control";
export const AGENT = "test-agent";

export const newSession = () => `session-${randomUUID()}`;

export class Client {
  readonly url: string;
  readonly key: string | undefined;

  constructor(url: string, key: string | undefined) {
    this.url = url;
    this.key = key;
  }

  as(key: string | undefined) {
    return new Client(this.url, key);
  }

  /** A string or bytes are sent as they are, and anything else as JSON. */
  async send(method: string, path: string, body?: unknown, headers: Record<string, string> = {}) {
    const response = await fetch(this.url + path, {
      method,
      headers: { "content-type": "application/json", ...(this.key && { "x-api-key": this.key }), ...headers },
      body: body === undefined || typeof body === "string" || body instanceof Uint8Array ? body : JSON.stringify(body),
    });
    const text = await response.text();
    const json = response.headers.get("content-type")?.includes("/json") ? JSON.parse(text) : undefined;
    return { status: response.status, headers: response.headers, text, json };
  }

  async ok(method: string, path: string, body?: unknown, headers?: Record<string, string>) {
    const { status, text, json } = await this.send(method, path, body, headers);
    if (status !== 200) throw new Error(`${method} ${path} answered ${status}: ${text.slice(0, 500)}`);
    return json;
  }

  check(session_id: string | null, call: object, more: object = {}) {
    return this.ok("POST", "/v1/shield/tool/check", { agent_key: AGENT, session_id, ...call, ...more });
  }

  async action(session: string | null, call: object, more: object = {}) {
    return (await this.check(session, call, more)).action;
  }

  output(session_id: string | null, tool_output: unknown, more: object = {}) {
    const body = { agent_key: AGENT, session_id, tool_name: "notes_read", tool_output, ...more };
    return this.ok("POST", "/v1/shield/tool/output", body);
  }

  async records(session: string) {
    return (await this.ok("GET", `${FLOW}/sessions/${encodeURIComponent(session)}`)).records;
  }

  savePolicy(policy: object) {
    return this.ok("PUT", `${FLOW}/policy`, policy);
  }

  register(agent_id = AGENT, profile: object = { tools: ["*"] }) {
    return this.ok("POST", "/v1/agents/registry", { agent_id, ...profile });
  }

  issueKey(scope: string, more: object = {}) {
    return this.ok("POST", "/v1/tenant/me/keys", { scope, ...more });
  }

  /** A tenant of the test's own, with the agent registered and, if one is given, the policy saved. */
  async newTenant(policy?: object) {
    const id = `t-${randomUUID().slice(0, 8)}`;
    const { admin_key } = await this.as(OPERATOR_KEY).ok("POST", "/v1/admin/tenants", { tenant_id: id });
    const admin = this.as(admin_key.key);
    await admin.register();
    if (policy) await admin.savePolicy(policy);
    return { id, admin, runtime: this.as((await admin.issueKey("runtime")).key) };
  }
}

export function flowResult(answer) {
  return answer.guardrail_results.find(({ guardrail }) => guardrail === "cross_app_flow");
}
