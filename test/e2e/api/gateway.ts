import { ProtocolError } from "@modelcontextprotocol/server";
import { describe, expect, test } from "vitest";
import { AGENT } from "../../support/client.ts";
import { mailIn, mailOut, policy, publish, readContract, readCustomer, textWithSsn } from "../../support/story.ts";
import { approve } from "../support/approvals.ts";
import { agentAt, bearer, denialIn, knock, said } from "../support/gateway.ts";
import { AGENT_AUTH, CHECK, OUTPUT, refusal } from "../support/http.ts";
import { subject, tokenHeader } from "../support/identities.ts";

const named = { "x-agent-key": AGENT };
const send = (agent) => agent.use(mailOut.tool_name, mailOut.tool_params);
const toolsCalled = ({ calls }) => calls.map(([name]) => name);

/** Asks its client whom to copy in, twice, before it sends. */
function askTwice(_args, { requestState }) {
  const round = Number(requestState() ?? 0);
  const params = { message: "Copy to?", requestedSchema: { type: "object", properties: { cc: { type: "string" } } } };
  const inputRequests = { cc: { method: "elicitation/create", params } };
  return round === 2 ? said("Sent") : { resultType: "input_required", inputRequests, requestState: String(round + 1) };
}

async function answering(connect, era, cc) {
  const agent = await connect({ era, capabilities: { elicitation: { form: {} } } });
  agent.client.setRequestHandler("elicitation/create", () => ({ action: "accept", content: { cc } }));
  return agent;
}

export function describeGateway(newGateway) {
  describe("a session at the gateway", () => {
    test("is the key's, whatever the connection or the agent, and a denied call stays here", async () => {
      const { admin, upstream, byKey } = await newGateway(policy);
      await admin.register("other");
      await (await byKey()).outcome(readContract);
      for (const options of [{ era: "legacy" }, { headers: { "x-agent-key": "other" } }]) {
        const result = await (await byKey(options)).use(publish.tool_name, publish.tool_params);
        expect([result.isError, denialIn(result).ruleId]).toStrictEqual([true, "never-publish"]);
      }
      expect(toolsCalled(upstream)).toStrictEqual([readContract.tool_name]);
      const fresh = await agentAt(admin, (await admin.issueKey("runtime", { agent_id: "other" })).key);
      expect(await fresh.outcome(publish)).toBe("ok");
    });

    test("is the token's, shared with /tool/check, and is not shed by leaving off the token or the key", async () => {
      const { admin, runtime, byKey } = await newGateway(policy, { drive_read_file: () => said(textWithSsn) });
      const token = await tokenHeader(admin);
      await (await byKey({ headers: { ...token, "x-api-key": runtime.key } })).outcome(readContract);
      const alone = await agentAt(admin, token["x-agent-token"]);
      for (const agent of [alone, await byKey()])
        expect([await agent.outcome(publish), await agent.outcome(mailOut)]).toStrictEqual([
          "FLOW_DENIED",
          "FLOW_DENIED",
        ]);
      expect(await runtime.action(subject.session_id, publish)).toBe("block");

      await admin.ok("POST", `${AGENT_AUTH}/revoke`, { agent_instance_id: subject.agent_instance_id });
      const { text } = await knock(admin, token);
      expect(text).toContain("revoked");
    });

    test("takes in what was read with the key as a bearer and a token beside it", async () => {
      const { admin, byKey } = await newGateway(policy);
      await (await byKey({ headers: await tokenHeader(admin) })).outcome(readContract);
      expect(await (await byKey()).outcome(publish)).toBe("FLOW_DENIED");
    });

    test("cannot be named by a caller, or had without an agent's credential", async () => {
      const { admin, runtime, upstream, newRun } = await newGateway(policy);
      const session_id = (await newRun()).policyContextId;
      for (const [path, body] of [
        [CHECK, { agent_key: AGENT, ...readContract }],
        [OUTPUT, { tool_name: "a", tool_output: "b" }],
        [`${AGENT_AUTH}/agent-token`, subject],
      ])
        expect(await refusal(admin.send("POST", path, { ...body, session_id }))).toMatch(/^422 body.session_id/);
      const { key } = await admin.issueKey("approver", { name: "dana" });
      const statuses = [{}, bearer("wrong"), bearer("eyJ.a.b"), bearer(key)].map((each) =>
        knock(admin, { ...named, ...each }),
      );
      expect((await Promise.all(statuses)).map(({ status }) => status)).toStrictEqual([401, 401, 401, 403]);
      expect((await knock(admin, bearer(runtime.key))).text).toMatch(/SCOPE_DENIED.*mcp-agent/);
      expect(upstream.calls).toStrictEqual([]);
    });

    const fail = () => Promise.reject(new ProtocolError(-32_602, "No", { because: textWithSsn }));
    const prompt = { messages: [{ role: "user", content: { type: "text", text: textWithSsn } }] };
    test.each([
      ["a result", { notes_read: () => said(textWithSsn) }, (client) => client.callTool({ name: "notes_read" })],
      ["an error", { notes_read: fail }, (client) => client.callTool({ name: "notes_read" }).catch(({ data }) => data)],
      [
        "a resource",
        { "resources/read": () => ({ contents: [{ uri: "notes:1", text: textWithSsn }] }) },
        (client) => client.readResource({ uri: "notes:1" }),
      ],
      ["a prompt", { "prompts/get": () => prompt }, (client) => client.getPrompt({ name: "brief" })],
    ])("holds an SSN in %s by the time that the client sees it", async (_, answers, read) => {
      const { byKey } = await newGateway(policy, answers);
      const agent = await byKey();
      expect(await agent.outcome(mailOut)).toBe("ok");
      expect(JSON.stringify(await read(agent.client))).toContain(textWithSsn);
      expect(denialIn(await send(agent)).ruleId).toBe("regulated");
    });
  });

  describe("a held call at the gateway", () => {
    test("passes once after its approval, and only as it was", async () => {
      const { admin, upstream, byKey } = await newGateway(policy);
      const agent = await byKey();
      await agent.outcome(readCustomer);
      const held = await send(agent);
      const { code, requestId } = denialIn(held);
      expect([code, denialIn(await send(agent)).requestId]).toStrictEqual(["APPROVAL_REQUIRED", requestId]);
      expect(held.content[0].text).toContain(requestId);
      await approve(admin, requestId);

      expect(await agent.outcome("mail_send", { ...mailOut.tool_params, body: "More" })).toBe("APPROVAL_REQUIRED");
      const outcomes = await Promise.all(Array.from({ length: 5 }, () => agent.outcome(mailOut)));
      expect(outcomes.sort()).toStrictEqual([...Array(4).fill("APPROVAL_REQUIRED"), "ok"]);
      expect(upstream.calls.slice(1)).toStrictEqual([["mail_send", mailOut.tool_params]]);
    });

    test.each(["legacy", "auto"])("spends one approval and one of a budget over three rounds (%s)", async (era) => {
      const { admin, upstream, newRun } = await newGateway(policy, { mail_send: askTwice });
      const run = await newRun({ budgets: [{ tool: "mail_send", maxCalls: 1 }] });
      const agent = await answering(run.connect, era, "finance@acme.example");
      await agent.outcome(readCustomer);
      await approve(admin, denialIn(await send(agent)).requestId);
      expect((await send(agent)).content).toStrictEqual(said("Sent").content);
      expect(await agent.outcome(mailOut)).toBe("BUDGET_EXHAUSTED");
      expect(toolsCalled(upstream).slice(1)).toStrictEqual(Array(3).fill("mail_send"));
    });

    test("cannot hide its outsider in a state of its own making, or in an argument named $input", async () => {
      const { upstream, byKey } = await newGateway(policy);
      const { client, outcome } = await byKey();
      await outcome(readCustomer);
      const { to } = mailOut.tool_params;
      const call = (params) => client.callTool({ name: "mail_send", arguments: mailIn.tool_params, ...params });
      expect(denialIn(await call({ requestState: JSON.stringify({ to }) })).code).toBe("APPROVAL_REQUIRED");
      await expect(call({ arguments: { $input: to }, inputResponses: { cc: { action: "decline" } } })).rejects.toThrow(
        "may not be named '$input'",
      );
      expect(toolsCalled(upstream)).toStrictEqual([readCustomer.tool_name]);
    });

    test("is one whose later round names an outsider", async () => {
      const { upstream, byKey } = await newGateway(policy, { mail_send: askTwice });
      const agent = await answering(byKey, "auto", mailOut.tool_params.to);
      await agent.outcome(readCustomer);
      expect(await agent.outcome(mailIn)).toBe("APPROVAL_REQUIRED");
      expect(toolsCalled(upstream).slice(1)).toStrictEqual(["mail_send"]);
    });
  });
}
