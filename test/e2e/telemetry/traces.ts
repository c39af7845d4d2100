import { describe, expect, test } from "vitest";
import { AGENT, flowResult } from "../../support/client.ts";
import { mailIn, mailOut, policy, readCustomer, textWithSsn } from "../../support/story.ts";
import { issueMandate, said } from "../support/gateway.ts";
import { AGENT_AUTH, APPROVALS, CAP, CHECK, KEYS, MANDATES, OUTPUT, POLICY, TENANTS } from "../support/http.ts";
import { subject } from "../support/identities.ts";
import { newTrace } from "../support/trails.ts";

const who = { agent_key: AGENT, session_id: "s" };

export function describeTraces(world) {
  async function newTenant(answers?) {
    const tenant = await world.newTenant(answers);
    await world.trails.subscribe(tenant.admin);
    return tenant;
  }

  /** Sends a request in a trace of its own, which these events and no others must then have. */
  async function traced(client, [method, path, body, headers = {}], ...events: string[]) {
    const traceparent = newTrace();
    const { json } = await client.send(method, path, body, { ...headers, traceparent });
    await world.trails.expectTraced(traceparent, events);
    return json;
  }

  describe("a traceparent reaches the SIEM", () => {
    test("from a check, an output, a vote and the call that spends it", async () => {
      const { admin, runtime } = await newTenant();
      await traced(runtime, ["POST", CHECK, { ...who, ...readCustomer }], "call allow");
      const output = { ...who, session_id: "other", tool_name: "notes_read", tool_output: textWithSsn };
      await traced(runtime, ["POST", OUTPUT, output], "output tagged");
      const mail = { ...who, ...mailOut };
      const held = await traced(runtime, ["POST", CHECK, mail], "call require_approval", "approval requested");
      const id = flowResult(held).details.request_id;
      await traced(admin, ["POST", `${APPROVALS}/${id}/approve`, { approver: "dana" }], "approval approved");
      await traced(runtime, ["POST", CHECK, { ...mail, approval_request_id: id }], "call allow", "approval consumed");
    });

    test("from a token, a mint and a verification", async () => {
      const { admin } = await newTenant();
      const anyone = admin.as(undefined);
      const token = await traced(admin, ["POST", `${AGENT_AUTH}/agent-token`, subject], "authority token.issue");
      const mint = ["POST", `${CAP}/mint`, { tool: "calc", resource: "r" }, { "x-agent-token": token.agent_token }];
      const { cap_token } = await traced(anyone, mint, "call allow");
      await traced(anyone, ["POST", `${CAP}/verify`, { cap_token, expected_tool: "calc" }], "call allow");
    });

    test("from an admin's action, the operator's, a refused one and a run", async () => {
      const { id, admin, runtime } = await newTenant();
      await traced(admin, ["PUT", POLICY, { ...policy, fail_closed: true }], "admin policy.save");
      const operator = admin.as(world.server.env.HEADGATE_OPERATOR_KEY);
      await traced(operator, ["POST", `${TENANTS}/${id}/keys`, { scope: "runtime" }], "admin key.create");
      await traced(runtime, ["POST", KEYS, { scope: "admin" }], `admin POST ${KEYS}`);
      const { mandateId } = await issueMandate(admin);
      await traced(admin, ["POST", `${MANDATES}/${mandateId}/runs`], "authority run.start");
    });

    test("from a later version, and an invalid one is ignored", async () => {
      const { id, runtime } = await newTenant();
      const [invalid, later] = [newTrace(), newTrace()];
      for (const traceparent of [`ff${invalid.slice(2)}`, `01${later.slice(2)}-more`])
        await runtime.ok("POST", CHECK, { ...who, ...mailIn }, { traceparent });
      await world.trails.expectTraced(later, ["call allow"]);
      const calls = world.trails.events().filter(({ tenant_id, kind }) => tenant_id === id && kind === "call");
      expect(calls.map(({ traceparent }) => traceparent)).toStrictEqual([null, later]);
    });

    test.for(["legacy", "auto"])("from the gateway's header or _meta, and the upstream too (%s)", async (era) => {
      const heard = {};
      const echo = ({ name }, { _meta }) => {
        heard[name] = _meta?.traceparent;
        return said("Done");
      };
      const tenant = await newTenant({ echo });
      const [header, first, second] = [newTrace(), newTrace(), newTrace()];
      const { client } = await tenant.byKey({ era, headers: { "x-agent-key": AGENT, traceparent: header } });
      const metas = { none: undefined, first, second, invalid: first.toUpperCase() };
      await Promise.all(
        Object.entries(metas).map(([name, traceparent]) =>
          client.callTool({ name: "echo", arguments: { name }, _meta: { traceparent } }),
        ),
      );
      expect(heard).toStrictEqual({ none: header, first, second, invalid: header });
      for (const own of [first, second]) await world.trails.expectTraced(own, ["call allow", "output recorded"]);
      const byHeader = () => world.trails.events().filter(({ traceparent }) => traceparent === header);
      const tools = () => byHeader().map(({ tool }) => tool);
      // What the server says of itself is recorded as the client connects.
      await expect
        .poll(tools, { timeout: 60_000 })
        .toStrictEqual(["server/instructions", "echo", "echo", "echo", "echo"]);
    });
  });
}
